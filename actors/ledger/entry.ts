/**
 * What a ledger's journal holds. These shapes are stored for good: fields may be added, and none may change.
 * Times are epoch milliseconds, and a field that doesn't apply is left out.
 */

import type { Json } from "../json.ts";
import type { Refusal } from "../refusal.ts";

export type Trust = "attested" | "claimed";

/** The gateway call or the tick that made a write. The platform fills it in. It holds ids and never values. */
export interface Receipt {
  id: string;
  tick?: {
    cognet: string;
    /** The hash of the cognet's code. */
    version: string;
    body: string;
    session: string;
    /** The first and the last of the body's numbered events that the writing system was handling. */
    events?: [number, number];
  };
}

/** Who is behind an event. */
export interface Origin {
  actor: string;
  trust: Trust;
  receipt: Receipt;
  /** A reference to another system, as the writer gave it. Nothing verifies it. */
  externalId?: string;
}

export const stateKinds = ["migration", "retraction", "enablement", "acquisition", "replacement"] as const;

/** What a state event keeps beside its value. */
export interface StateChange {
  old?: Json;
  kind?: typeof stateKinds[number];
  seq?: number;
  evidence?: string;
  tier?: string;
}

/** Names a predicate's timelines. */
export interface Topic {
  subject: string;
  predicate: string;
  space: string;
}

interface EventBase extends Topic, Origin {
  eventId: string;
  txTime: number;
  factId: string;
}

/** An entry on a timeline: a value, or for an `end` the absence of one. */
export interface WriteEvent extends EventBase {
  kind: "assert" | "set" | "end";
  /** Left out for the predicate's default timeline. */
  timelineId?: string;
  value?: Json;
  validFrom: number;
  /** Makes the entry bounded. */
  validTo?: number;
  ttlMs?: number;
  confidence?: number;
  supersedes?: string;
  derivedFrom?: string[];
  state?: StateChange;
}

/** Says that the fact `factId` should never have been believed. */
export interface RetractEvent extends EventBase {
  kind: "retract";
  reason: string;
}

export type LedgerEvent = WriteEvent | RetractEvent;

/** A refusal is a decision too. Kept, it gives a command that is sent again the answer that it had the first time. */
export interface RefusedEntry extends Refusal {
  kind: "refused";
  commandId: string;
  subject: string;
  txTime: number;
}

/** No `txAt` beyond `time` has been answered, so a new owner that stamps above it changes no answer. */
export interface CeilingEntry {
  kind: "ceiling";
  time: number;
}

/** The first use of an idempotency key. `key` and `payload` are hashes. */
export interface ClaimEntry {
  kind: "claim";
  key: string;
  payload: string;
  requestId: string;
  txTime: number;
}

export type LedgerEntry = LedgerEvent | RefusedEntry | CeilingEntry | ClaimEntry;

/** The id by which an event is found: a write by its fact, anything else by itself. */
export function keyOf(event: LedgerEvent): string {
  return event.kind === "retract" ? event.eventId : event.factId;
}

/** The earlier fact that an event retracts, supersedes or ends, if it names one. */
export function factNamedBy(event: LedgerEvent): string | undefined {
  return event.kind === "retract" ? event.factId : event.supersedes;
}
