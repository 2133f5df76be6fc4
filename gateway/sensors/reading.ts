import { Buffer } from "node:buffer";
import { isName } from "../../actors/names.ts";
import { limits } from "../../streams/limits.ts";
import { quote } from "./wording.ts";

/** One stimulus as read. Exactly one of `values`, `content`, `ref` and `blob` is present. */
export interface Reading {
  body: string;
  channel: string;
  /** Whole epoch milliseconds. */
  time: number;
  /** The whole time in epoch nanoseconds, in decimal, when `time` doesn't hold all of it. */
  ns?: string;
  id?: string;
  values?: number[];
  unit?: string;
  labels?: string[];
  profile?: string;
  content?: string;
  role?: string;
  ref?: { uri: string; mime: string };
  /** A picture, a sound or a point cloud, which becomes a `ref` once it is uploaded. */
  blob?: { bytes: Uint8Array; mime: string };
}

export type Instant = Pick<Reading, "time" | "ns">;
export type Payload = Pick<Reading, "values" | "unit" | "labels" | "content" | "blob">;

/** Why a piece of input can't be read. Bad rows are routine, so this is returned, not thrown. */
export class Fault {
  constructor(readonly cause: string) {}
}

/** The channel of a column, field or topic. */
export function channelOf(name: string): string {
  return name.startsWith("/") ? name : `/${name}`;
}

/** Puts a reading together. A unit and a profile describe numbers, so text gets neither. */
export function readingOf(
  body: string,
  channel: string,
  { time, ns }: Instant,
  payload: Payload,
  { unit, profile }: Pick<Reading, "unit" | "profile">,
): Reading {
  // This runs for every cell, and assigning is several times faster than spreading.
  const reading: Reading = { body, channel, time };
  if (ns !== undefined) reading.ns = ns;
  if (!payload.values) return Object.assign(reading, payload);
  reading.values = payload.values;
  if (payload.labels) reading.labels = payload.labels;
  if (payload.unit ?? unit) reading.unit = payload.unit ?? unit;
  if (profile !== undefined) reading.profile = profile;
  return reading;
}

/** Why a node would refuse this reading, if it would. */
export function faultOf(reading: Reading): Fault | undefined {
  const { body, channel, id, unit, profile, role, labels, values, content, blob } = reading;
  const badName = nameFault("body", body) ?? nameFault("channel", channel) ?? nameFault("id", id) ??
    nameFault("unit", unit) ?? nameFault("profile", profile) ?? nameFault("role", role) ??
    nameFault("media type", (reading.ref ?? blob)?.mime) ?? nameFault("label", labels?.find((label) => !isName(label)));
  if (badName) return badName;

  const fault = (problem: string): Fault => new Fault(`${quote(channel)} ${problem}`);
  if (values?.length === 0) return fault("has no values");
  if (values && !values.every(Number.isFinite)) return fault("has a number that is not finite");
  if (labels && labels.length !== values?.length) return fault("doesn't have one label for each value");
  if (content !== undefined && !content.isWellFormed()) return fault("has text that is not well-formed Unicode");
  if (blob && blob.bytes.length > limits.blobBytesMax) return fault(`is over ${limits.blobBytesMax} bytes`);
  if (isOversized(reading)) return fault(`is over ${limits.valueBytesMax} bytes`);
}

function nameFault(what: string, name: string | undefined): Fault | undefined {
  if (name === undefined || isName(name)) return;
  return new Fault(`the ${what} ${quote(name)} is not 1 to ${limits.nameBytesMax} bytes of Unicode without NUL`);
}

function isOversized(reading: Reading): boolean {
  // Even if every name is at its limit and every character is escaped, a reading this short fits.
  const isShort = (reading.values?.length ?? 0) <= 64 && (reading.content ?? reading.ref?.uri ?? "").length <= 4096;
  return !isShort && Buffer.byteLength(JSON.stringify(reading)) > limits.valueBytesMax;
}
