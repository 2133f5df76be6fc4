import { Cache } from "../../runtime/cache.ts";
import type { Stretch } from "../facts/rule.ts";
import type { Timeline } from "../facts/timelines.ts";
import type { LedgerEvent, Trust } from "../model/entry.ts";
import type { Viewpoint } from "../model/watch.ts";

/** A timeline from one viewpoint. */
export interface Sight extends Viewpoint {
  stretch?: Stretch;
  /** The next valid time at which it looks different. */
  turnsAt: number;
}

interface Kept {
  timeline: Timeline;
  trust: Trust | undefined;
  sight: Sight;
  /** Nothing has happened to the timeline since, but for `next`. */
  isLatest: boolean;
  next?: Stretch;
}

const keptItemsMax = 2_000;
/** Larger values are read again. */
const keptBytesMax = 2_000;

/**
 * Where watchers' last walks along a shard's timelines have ended, which is mostly where the next ones begin. Mostly
 * those then find just one open entry that starts later than all before it. Such a walk needs no search.
 */
export class LastSights {
  readonly #kept = new Cache<string, Kept>(keptItemsMax);

  keep(kept: Omit<Kept, "next">): void {
    if ((kept.sight.stretch?.bytes ?? 0) <= keptBytesMax) this.#kept.set(keyOf(kept.timeline), kept);
  }

  /** Hears of every event. `bytes` is its stored size. */
  note(event: LedgerEvent, seq: number, bytes: number): void {
    // An erasure changes what was seen.
    if (event.kind === "forget") return this.#kept.clear();
    const kept = this.#kept.size > 0 && event.kind !== "note" ? this.#kept.get(keyOf(event)) : undefined;
    if (!kept?.isLatest) return;
    kept.next = kept.next || bytes > keptBytesMax ? undefined : stretchBehind(kept, event, seq, bytes);
    kept.isLatest = kept.next !== undefined;
  }

  /** The position of the timeline's last event behind `after` and up to `to`, or 0, if it knows. */
  lastEventOn(timeline: Timeline, after: number, to: number): number | undefined {
    const kept = this.#kept.get(keyOf(timeline));
    if (!kept?.isLatest || kept.timeline.id !== timeline.id || after < kept.sight.seq) return undefined;
    return kept.next && kept.next.seq > after && kept.next.seq <= to ? kept.next.seq : 0;
  }

  /** What is seen from a viewpoint, if it knows. */
  recall(timeline: Timeline, trust: Trust | undefined, { seq, txAt, validAt }: Viewpoint): Sight | undefined {
    const kept = this.#kept.get(keyOf(timeline));
    if (kept?.timeline.id !== timeline.id || kept.trust !== trust) return undefined;
    const { sight, isLatest, next } = kept;
    if (sight.seq === seq && sight.txAt === txAt && sight.validAt === validAt) return sight;
    if (!isLatest || seq < sight.seq || txAt < sight.txAt || validAt < sight.validAt) return undefined;
    if (!next || seq < next.seq) {
      return validAt < sight.turnsAt
        ? { seq, txAt, validAt, stretch: sight.stretch, turnsAt: sight.turnsAt }
        : undefined;
    }
    const isSeen = txAt >= next.event.txTime && validAt >= next.from;
    return isSeen ? { seq, txAt, validAt, stretch: next, turnsAt: Infinity } : undefined;
  }
}

function keyOf({ subject, predicate }: { subject: string; predicate?: string }): string {
  return `${subject}\0${predicate}`;
}

/** The stretch that an event makes, if the rule needn't be asked: it wins from its start on, and for good. */
function stretchBehind(
  { timeline, trust, sight }: Kept,
  event: LedgerEvent,
  seq: number,
  bytes: number,
): Stretch | undefined {
  if ((event.kind !== "set" && event.kind !== "assert") || (trust ?? event.trust) !== event.trust) return undefined;
  const { space, timelineId = "", validFrom: from, validTo, ttlMs, rank } = event;
  const isOnIt = space === timeline.space && timelineId === timeline.timelineId;
  const isLast = sight.turnsAt === Infinity && from >= sight.validAt && (validTo ?? ttlMs ?? rank) === undefined;
  return isOnIt && isLast ? { state: "believed", event, seq, bytes, from, to: Infinity } : undefined;
}
