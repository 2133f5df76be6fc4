/** What a ledger's inbox holds: requests that are well formed, but not yet decided. */

import type { Refusal } from "../refusal.ts";
import type { ClaimEntry, LedgerEvent, Origin, WriteEvent } from "./entry.ts";

type Content = Omit<WriteEvent, keyof Origin | "kind" | "eventId" | "factId" | "txTime" | "timelineId" | "validFrom">;

/** For an `end`, `supersedes` names a fact of the timeline to be ended. `validFrom` defaults to the transaction time. */
export interface Write extends Content {
  op: "assert" | "set" | "end";
  validFrom?: number;
}

export interface Retraction {
  op: "retract";
  subject: string;
  factId: string;
  reason: string;
}

/** An event that another ledger recorded. It is taken only directly behind the subject's event `after`. */
export interface Import {
  op: "import";
  subject: string;
  event: LedgerEvent;
  after: string | null;
}

/** `id` becomes the id of the event and of its fact. A ledger that has seen the id skips the command. */
export type Command = { id: string } & (((Write | Retraction) & { origin: Origin }) | Import);

export interface Claim extends Pick<ClaimEntry, "key" | "payload" | "requestId"> {
  op: "claim";
}

export type LedgerMessage = Command | Claim;

export type Outcome = LedgerEvent | Refusal;
