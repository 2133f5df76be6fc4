import { Buffer } from "node:buffer";
import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";

/** The files under `folder` that hold `text`, as `grep -rl` would list them. */
export function filesHolding(folder: string, text: string): string[] {
  return readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .filter((path) => contentOf(path).includes(text))
    .map((path) => relative(folder, path));
}

/** A running server may remove a file between the listing and the reading. */
function contentOf(path: string): Buffer {
  try {
    return readFileSync(path);
  } catch (error) {
    if (Object(error).code === "ENOENT") return Buffer.alloc(0);
    throw error;
  }
}
