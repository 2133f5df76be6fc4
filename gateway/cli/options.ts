/** What commands have in common: their flags, and the ways in which they can end. */

import { type Command, Option } from "../../deps.ts";
import { Failure } from "../../streams/base/failure.ts";
import type { Api, CallOptions, InputOf, OutputOf } from "../client/api.ts";
import { defaults } from "../node/defaults.ts";
import type { Operations } from "../api/operations/mod.ts";
import { limits } from "../../streams/base/limits.ts";

/** The command line itself is wrong. The exit code is 2. */
export class UsageError extends Failure {}

/** Builds something out of flags alone, so that its failure is one of usage. */
export function asUsage<T>(build: () => T): T {
  try {
    return build();
  } catch (error) {
    throw error instanceof Failure ? new UsageError(error.message) : error;
  }
}

export interface ClientFlags {
  url: string;
  token?: string;
  session?: string;
  json?: boolean;
}

/** The flags of a command that are named as the fields of an operation. */
export type FlagsFor<Name extends keyof Operations> = ClientFlags & CallOptions & InputOf<Name>;

/** Adds a subcommand that talks to a node. One that is about an instance's sessions has its own use for `--session`. */
export function clientCommand(
  parent: Command,
  usage: string,
  description: string,
  { isDefault = false, isAboutInstance = false } = {},
): Command {
  const command = parent.command(usage, { isDefault }).description(description)
    .addOption(new Option("--url <url>", "the node").env("GANGLION_URL").default(defaults.url))
    .addOption(new Option("--token <token>", "the token to present").env("GANGLION_TOKEN"))
    .option("--json", "print JSON");
  const session = new Option("--session <name>", "record the reads under this name, for its later writes to cite");
  return isAboutInstance ? command : command.addOption(session.env("GANGLION_SESSION"));
}

export async function apiOf({ url, token, session }: ClientFlags): Promise<Api> {
  const { httpApi } = await import("../connect.ts");
  return httpApi(url, { token, session });
}

/** Every flag but those that say how to reach the node and how to print. Passed on like this, none can be overlooked. */
export function fieldsIn<Flags extends ClientFlags>(flags: Flags): Omit<Flags, keyof ClientFlags> {
  const { url: _url, token: _token, session: _session, json: _json, ...fields } = flags;
  return fields;
}

/** For a command that makes one call. */
export async function callNode<Name extends keyof Operations>(
  flags: ClientFlags & CallOptions,
  name: Name,
  input: InputOf<Name>,
): Promise<OutputOf<Name>> {
  return await (await apiOf(flags)).call(name, input, flags);
}

/** An argument that may be left out. */
export type Given = string | undefined;

/** Something that may be given as a flag or as an argument. Of two, one would be dropped without a word. */
export function either(name: string, flag: Given, argument: Given): Given {
  if (flag === undefined || argument === undefined) return flag ?? argument;
  throw new UsageError(
    `Cannot run the command: --${name} is given, and an argument stands in its place too. Use flags or arguments.`,
  );
}

/** The same, for something that must be given. */
export function required(name: string, flag: Given, argument: Given): string {
  const value = either(name, flag, argument);
  if (value === undefined) {
    throw new UsageError(`Cannot run the command: the ${name} is missing. Give it with --${name}.`);
  }
  return value;
}

/** The size of the pages in which to read at most `--limit` items. */
export function pageSize({ limit = limits.pageItemsMax }: { limit?: number }): number {
  return Math.min(limit, limits.pageItemsMax);
}

/** Aborts at the first Ctrl-C or SIGTERM. A second one ends the process at once. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  for (const signal of Deno.build.os === "windows" ? ["SIGINT" as const] : ["SIGINT" as const, "SIGTERM" as const]) {
    let firstAtMs: number | undefined;
    Deno.addSignalListener(signal, () => {
      // A task runner passes on the very signal that this process has also had from the terminal.
      if (performance.now() - (firstAtMs ??= performance.now()) > 1_000) Deno.exit(1);
      controller.abort();
    });
  }
  return controller.signal;
}

export function aborted(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => signal.aborted ? resolve() : signal.addEventListener("abort", () => resolve()));
}
