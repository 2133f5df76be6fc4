/**
 * The order in which the rule takes a timeline's entries to have been recorded. That is the order of the journal, but a
 * recomputed entry stands where the one that it replaces did, so that it doesn't beat what others have written since.
 */

import type { Database } from "../../runtime/database.ts";
import type { WriteEvent } from "../model/entry.ts";
import { type Timeline, traits } from "./timelines.ts";

/** Only for the entries whose rank is not their `seq`. */
export const ranksSchema = "CREATE TABLE ranks (entry INTEGER PRIMARY KEY, rank INTEGER);";

export interface Ranked {
  seq: number;
  /** Its `seq`, unless given. Of two with one rank, the one with the greater `seq` is the later. */
  rank?: number;
}

/** Positive if `a` counts as recorded after `b`. */
export function compareRanks(a: Ranked, b: Ranked): number {
  return (a.rank ?? a.seq) - (b.rank ?? b.seq) || a.seq - b.seq;
}

export function isRanked(timeline: Timeline): boolean {
  return (timeline.traits & traits.ranked) !== 0;
}

/** The SQL for the rank of the entry whose position is the expression `seq`. */
export function rankSql(seq: string = "seq"): string {
  return `coalesce((SELECT rank FROM ranks WHERE entry = ${seq}), ${seq})`;
}

/** What to sort a timeline's entries by, for the last recorded to come first. */
export function lastFirst(timeline: Timeline): string {
  return isRanked(timeline) ? `${rankSql()} DESC, seq DESC` : "seq DESC";
}

/** The rank that an entry asks for. One that names an entry which isn't here, as after an import of a part, is first. */
export function rankOf(db: Database, { rank }: Pick<WriteEvent, "rank">): number | undefined {
  if (typeof rank !== "object") return rank && (rank === "first" ? 0 : Number.MAX_SAFE_INTEGER);
  return db.value<number>(`SELECT ${rankSql()} FROM events WHERE id = ?`, rank.behind) ?? 0;
}
