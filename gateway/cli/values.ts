/** The parsers of flags' values. */

import { type Json, valueOf } from "../../streams/base/json.ts";
import { offsetFromNow, parseDuration } from "../../streams/base/relative_time.ts";
import { InvalidArgumentError } from "../../deps.ts";
import { doubtAbout, parseTime } from "../../streams/base/time.ts";
import { printError } from "../node/stderr.ts";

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
