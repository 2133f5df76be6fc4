import { unpackServer } from "./archive.ts";
import { type Environment, runProgram } from "./program.ts";

/**
 * Unpacks Homebrew's build of nats-server into a folder, and returns the binary's path. Homebrew fetches and checks
 * the bottle, but installs nothing: what the user has installed is theirs to decide.
 */
export async function fetchFromHomebrew(into: string, env: Environment): Promise<string> {
  const bottle = ["--force-bottle", "--formula", "nats-server"];
  const options = { env: { ...env, HOMEBREW_NO_AUTO_UPDATE: "1" } };
  await runProgram("brew", ["fetch", ...bottle], options);
  const archive = await runProgram("brew", ["--cache", ...bottle], options);
  return await unpackServer(archive.trim(), into, env);
}
