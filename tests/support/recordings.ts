import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

const folder = new URL("../../../shared/data/", import.meta.url);

/** The path of a public recording. They are kept beside the checkout, not in it. */
export const recording = (name: string) => fileURLToPath(new URL(name, folder));

/** Options for a test that needs the recordings: it is reported as skipped without them. */
export const needsRecordings = { ignore: !existsSync(folder) };
