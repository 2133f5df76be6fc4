/** What commands have in common: flags, the parsers of their values, and the ways in which a command can end. */

import { type Json, valueOf } from "../../streams/base/json.ts";
import { offsetFromNow, parseDuration } from "../../streams/base/relative_time.ts";
import { type Command, InvalidArgumentError, Option } from "../../deps.ts";
import { Failure } from "../../streams/base/failure.ts";
import { doubtAbout, parseTime } from "../../streams/base/time.ts";
import type { Api, CallOptions, InputOf, OutputOf } from "../client/api.ts";
import { defaults } from "../node/defaults.ts";
import type { Operations } from "../api/operations/mod.ts";
import { limits } from "../../streams/base/limits.ts";
import { printError } from "../node/stderr.ts";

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

export function integer(min: number, max: number = Number.MAX_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    if (/^-?\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(
      `Give a whole number from ${min}${max === Number.MAX_SAFE_INTEGER ? "" : ` to ${max}`}.`,
    );
  };
}

export function nonNegative(text: string): number {
  if (text.trim() !== "" && Number.isFinite(Number(text)) && Number(text) >= 0) return Number(text);
  throw new InvalidArgumentError("Give a number that is not negative.");
}

export function finite(text: string): number {
  if (text.trim() !== "" && Number.isFinite(Number(text))) return Number(text);
  throw new InvalidArgumentError("Give a number.");
}

export function fraction(text: string): number {
  if (text.trim() !== "" && Number(text) >= 0 && Number(text) <= 1) return Number(text);
  throw new InvalidArgumentError("Give a number from 0 to 1.");
}

export function positive(text: string): number {
  if (Number.isFinite(Number(text)) && Number(text) > 0) return Number(text);
  throw new InvalidArgumentError("Give a number above 0.");
}

/** One for all flags, so that `--from now-2h --to now` is exactly two hours. */
const nowMs = Date.now();

export function instant(text: string): number {
  const offsetMs = offsetFromNow(text);
  const ms = parseTime(offsetMs === null ? text : nowMs + offsetMs);
  const doubt = doubtAbout("A time", text);
  if (doubt) printError(doubt);
  if (ms !== null) return ms;
  throw new InvalidArgumentError(
    "Give RFC 3339 with an offset (2026-01-31T09:00:00Z), a date, epoch milliseconds, now, or such as now-2h.",
  );
}

export function duration(text: string): number {
  const ms = parseDuration(text);
  if (ms !== null) return ms;
  throw new InvalidArgumentError("Give a number and a unit (ms, s, m, h, d or w), such as 15m.");
}

/** For a flag that may be given several times. */
export function repeated(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}

/** For a repeated `KEY=VALUE`. The value may hold further equals signs. */
export function pairs(text: string, earlier: Map<string, string> = new Map()): Map<string, string> {
  const at = text.indexOf("=");
  if (at < 1) throw new InvalidArgumentError("Write it as NAME=VALUE.");
  return earlier.set(text.slice(0, at), text.slice(at + 1));
}

/** The same for settings, each of whose values is JSON or else text. */
export function settings(text: string, earlier: Record<string, Json> = {}): Record<string, Json> {
  return { ...earlier, ...Object.fromEntries(Array.from(pairs(text), ([key, value]) => [key, valueOf(value)])) };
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
