/** One shard's answer to a watcher: what has changed between two of its viewpoints. */

import { limits } from "../../../streams/base/limits.ts";
import { globMatcher, globPrefix, literalGlob, onlyMatch } from "../../../streams/base/names.ts";
import { type Refusal, refuse } from "../../../streams/base/refusal.ts";
import { Pacer } from "../../runtime/paging.ts";
import { partitionOf } from "../../runtime/partition.ts";
import type { Timeline } from "../facts/timelines.ts";
import type { LedgerIndex } from "../index/ledger_index.ts";
import { type Scoped, scopeTest } from "../model/scope.ts";
import type { Change, Viewpoint, Watch } from "../model/watch.ts";
import { type Happening, type PlacedChange, TimelineWalk } from "./timeline_walk.ts";

export interface ChangesQuery extends Scoped {
  watches: Watch[];
  /** Null for a watcher that has heard nothing yet. */
  from: Viewpoint | null;
  /** In place of `from`: where it stood on each shard of the store that this one was restored from. */
  former?: Viewpoint[];
  to: Viewpoint;
  /** For a live watcher, whose present is the transaction time: every change on the way, and not only the net one. */
  stepByStep?: true;
}

export interface Changes {
  /** In the order in which they happened. */
  changes: Change[];
  /** Where the watcher now stands. That is short of where it asked to be, if much has happened. */
  reached: Viewpoint;
  /** Each timeline that will change with time alone, as a watch of its own, and when. */
  turns: { watch: Watch; at: number }[];
}

interface Watched {
  timeline: Timeline;
  watch: Watch;
  events: (Happening & { bytes: number })[];
}

/** How many events one answer walks through, unless more share a transaction time. */
const eventsPerAnswerMax = 5_000;

/** A retraction has no timeline of its own. */
const eventsOfTimeline = `SELECT seq, tx, octet_length(json) AS bytes FROM events INDEXED BY events_by_subject
  WHERE subject = ?1 AND seq > ?2 AND seq <= ?3
  AND coalesce(timeline, (SELECT timeline FROM events AS fact WHERE fact.id = events.about)) = ?4`;

export async function changesOf(
  index: LedgerIndex,
  query: ChangesQuery,
): Promise<Changes | Refusal> {
  const { from, stepByStep } = query;
  const pacer = new Pacer(index.db.clock);
  const all = await watchedBy(index, query, pacer);
  if (!from && all.length > limits.watchedTimelinesMax) return tooMuchWatched;
  const to = from && stepByStep ? await gatherEvents(index, all, from, query.to, pacer) : query.to;
  const placed: PlacedChange[] = [];
  const turns: Changes["turns"] = [];
  let bytes = 0;
  for (const { timeline, watch, events } of all) {
    if (pacer.isDue) await pacer.rest();
    const walk = new TimelineWalk(index, timeline, watch.trust, from ?? formerViewOf(timeline, query), to);
    if (from && stepByStep) {
      for (const _ of walk.stepByStep(events.filter(({ seq }) => seq <= to.seq))) if (pacer.isDue) await pacer.rest();
    } else walk.atOnce(lastEventOn(index, timeline, from?.seq ?? 0, to.seq));
    for (const change of walk.changes) {
      placed.push(change);
      bytes += change.bytes;
    }
    if (!from && bytes > limits.watchedBytesMax) return tooMuchWatched;
    if (walk.turnsAt === Infinity) continue;
    turns.push({ watch: narrowed(watch, timeline), at: walk.turnsAt });
  }
  placed.sort((a, b) => a.validAt - b.validAt || a.seq - b.seq);
  return { changes: placed.map(({ change }) => change), reached: to, turns };
}

function lastEventOn({ db, sights }: LedgerIndex, timeline: Timeline, after: number, to: number): number {
  const sql = `${eventsOfTimeline} ORDER BY seq DESC LIMIT 1`;
  return sights.lastEventOn(timeline, after, to) ?? db.value<number>(sql, timeline.subject, after, to, timeline.id) ??
    0;
}

/** Every viewpoint has all the events of its transaction time, so it needs no position. */
function formerViewOf({ subject }: Timeline, { former }: ChangesQuery): Viewpoint | null {
  const viewpoint = former?.[partitionOf(subject, { partitions: former.length })];
  return viewpoint ? { ...viewpoint, seq: Number.MAX_SAFE_INTEGER } : null;
}

/** The part of a watch that concerns one predicate of one subject. */
export function narrowed({ space, trust }: Watch, topic: { subject: string; predicate: string }): Watch {
  return { subjects: literalGlob(topic.subject), predicate: topic.predicate, space, trust };
}

export const tooMuchWatched = refuse(
  "too_large",
  `Cannot watch so much: an instance may begin with at most ${limits.watchedTimelinesMax} timelines and ${
    limits.watchedBytesMax / 2 ** 20
  } MiB of facts. Narrow its watches`,
);

/** A timeline that several watches match is there once for each trust that they ask for. */
async function watchedBy(
  index: LedgerIndex,
  { watches, within, from }: ChangesQuery,
  pacer: Pacer,
): Promise<Watched[]> {
  const found = new Map<string, Watched>();
  const isInScope = scopeTest(within);
  for (const watch of watches) {
    const { subjects, predicate, space } = watch;
    const subject = onlyMatch(subjects);
    const [prefix, matches] = subject === null
      ? [globPrefix(subjects), globMatcher(subjects)]
      : ["", (): boolean => true];
    const candidates = subject === null
      ? index.timelines.matching({ predicate }, [prefix, "", "", ""])
      : index.timelines.matching({ subject, predicate });
    for (const timeline of candidates) {
      if (!timeline.subject.startsWith(prefix) || (!from && found.size > limits.watchedTimelinesMax)) break;
      if (pacer.isDue) await pacer.rest();
      if (!matches(timeline.subject) || (space ?? timeline.space) !== timeline.space || !isInScope(timeline)) continue;
      found.set(`${timeline.id}${watch.trust}`, { timeline, watch, events: [] });
    }
  }
  return [...found.values()];
}

/** Gives each timeline its events on the way to `to`. Resolves to a nearer end, if they would be too many. */
async function gatherEvents(
  { db }: LedgerIndex,
  all: Watched[],
  from: Viewpoint,
  to: Viewpoint,
  pacer: Pacer,
): Promise<Viewpoint> {
  let gathered: Watched["events"] = [];
  const shorten = (): void => {
    let bytes = 0;
    gathered.sort((a, b) => a.seq - b.seq);
    const last = gathered.find((event, i) => (bytes += event.bytes) > limits.pageBytesMax || i >= eventsPerAnswerMax);
    if (!last) return;
    // A retraction counts from its transaction time, so a viewpoint has all the events of its own.
    const txAt = Math.max(last.tx, from.txAt);
    const next = db.get<Happening>(
      "SELECT seq FROM events WHERE seq > ? AND tx > ? ORDER BY seq LIMIT 1",
      last.seq,
      txAt,
    );
    if (next && next.seq <= to.seq) to = { seq: next.seq - 1, txAt, validAt: txAt };
    gathered = gathered.filter(({ seq }) => seq <= to.seq);
  };
  for (const watched of all) {
    const { subject, id } = watched.timeline;
    for (let after = from.seq, isFull = true; isFull;) {
      if (pacer.isDue) await pacer.rest();
      const sql = `${eventsOfTimeline} ORDER BY seq LIMIT ${eventsPerAnswerMax}`;
      const events = db.all<Watched["events"][number]>(sql, subject, after, to.seq, id);
      watched.events.push(...events);
      if (gathered.push(...events) > 2 * eventsPerAnswerMax && events.length > 0) shorten();
      [after, isFull] = [events.at(-1)?.seq ?? after, events.length === eventsPerAnswerMax];
    }
  }
  shorten();
  return to;
}
