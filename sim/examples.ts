import { fileURLToPath } from "node:url";

export type Example = "occupancy" | "thermostat" | "health" | "pilot";

/** The folder of an example cognet. */
export function exampleFolder(name: Example): string {
  return fileURLToPath(new URL(`cognets/${name}`, import.meta.url));
}
