/** What the conductor of runs and the shards say to one another. */

import type { OutboxParcel } from "../index/parcel.ts";
import type { Mark, StepEntry } from "../records/entries.ts";
import type { BodyMessage, SenseMessage } from "../records/messages.ts";
import type { News } from "../records/news.ts";

/** The conductor lives on this shard, so its lease sees to it that there is one. */
export const conductorPartition = 0;

/** Readings for a run. Each has a mark, so that a run can be asked for again. */
export type Row = SenseMessage & { mark: Mark };

/** One shard's part of a step. It may be given again, to the same owner or the next. */
export interface Order {
  conductor: string;
  step: StepEntry;
  rows: BodyMessage[];
  /** The messages and refusals of the step before. */
  news: News[];
}

/** `cut` says that there is no pause, because a crash has left a step without some of its readings. */
export type Pause = "paused" | "cut";

export interface LockstepQueries {
  /** Those of these bodies that are recorded, and whether a run of them needs lockstep, as far as this shard can tell. */
  lockstepOf(bodies: string[]): Promise<{ recorded: string[]; isNeeded: boolean }>;
  /** Plays the rows, and resolves when all that follows from them is done. Without any, it passes on outside changes. */
  conduct(rows: Row[]): Promise<void>;
  /** Resolves once the ledger has what was read and written in the steps up to this one. */
  stepDelivered(n: number): Promise<void>;
  /** Resolves between two runs, and lets no other begin. Only the conductor's shard can be asked these two. */
  pauseRuns(id: string): Promise<Pause>;
  /** False if the pause didn't last, as when the conductor has moved. */
  resumeRuns(id: string): boolean;
  /** For each body, its clock, and the last row that it has had under that key. */
  standings(sources: { body: string; key: string }[]): { clock: number | null; row: number }[];
  /** Only the conductor's shard knows. A shard asks it before it obeys a conductor for the first time. */
  isConducting(conductor: string): Promise<boolean> | boolean;
  /** From now on it obeys only this conductor. It says which step it last heard of, and whether it has taken that. */
  submit(conductor: string): Promise<{ step?: StepEntry; isTaken: boolean }>;
  /** Resolves to the parcels of the step's ticks, once those are all on disk. */
  takeStep(order: Order): Promise<OutboxParcel[]>;
  heldParcels(step: number): OutboxParcel[];
  /** All steps so far have their writes in the ledger, and their messages delivered. */
  endRun(query: { conductor: string; step: StepEntry }): Promise<void>;
}
