import { sameJson } from "../../../streams/base/json.ts";
import { limits } from "../../../streams/base/limits.ts";
import { KnownTimeline } from "../facts/known_timeline.ts";
import { type Stretch, stretches } from "../facts/rule.ts";
import { publicTimelineId, type Timeline } from "../facts/timelines.ts";
import type { Sight } from "../index/last_sights.ts";
import type { LedgerIndex } from "../index/ledger_index.ts";
import type { Muted } from "../index/mutes.ts";
import type { LedgerEvent, Trust } from "../model/entry.ts";
import { chainAfter, type Change, type Viewpoint } from "../model/watch.ts";

/** An event of one timeline, or the end of a mute. */
export interface Happening {
  seq: number;
  tx: number;
}

/** A change, with what orders it among those of other timelines. */
export interface PlacedChange extends Viewpoint {
  change: Change;
  bytes: number;
}

/**
 * Follows a watcher along one timeline, from one viewpoint to a later one, and notes each change that it should hear of.
 * What it has heard so far is never stored: it is what the first viewpoint shows.
 */
export class TimelineWalk {
  readonly changes: PlacedChange[] = [];
  readonly #mutes: Muted[];
  #sight: Sight;
  /** What the watcher takes to be believed. */
  #heard: Stretch | undefined;
  /** It may have heard of a write since then, in a mute that has gone on to hide that. */
  #isUnsure: boolean;

  /** Without `from`, the watcher has heard nothing yet. */
  constructor(
    private readonly index: LedgerIndex,
    private readonly timeline: Timeline,
    private readonly trust: Trust | undefined,
    private readonly from: Viewpoint | null,
    private readonly to: Viewpoint,
  ) {
    this.#mutes = from ? index.mutes.of(timeline.id, from.seq, to.seq) : [];
    this.#sight = from ? this.#look(from) : { ...to, turnsAt: Infinity };
    const mute = from && this.#muteOn(this.#sight);
    this.#isUnsure = from !== null && (mute?.crossed ?? Infinity) <= from.seq;
    const before = mute && { seq: mute.began - 1, txAt: mute.tx - 1, validAt: Math.min(from.validAt, mute.tx - 1) };
    this.#heard = this.#believed(before ? this.#look(before) : this.#sight);
  }

  /** When it must be looked at again, even if nothing is written. */
  get turnsAt(): number {
    return this.#sight.turnsAt;
  }

  /** For a watcher whose present is the transaction time: each event, and each turn of valid time, in their order. */
  *stepByStep(events: readonly Happening[]): Generator<void> {
    const ends = this.#endedMutes().map(({ ended }) => ({ seq: ended ?? 0, tx: 0 }));
    for (const { seq, tx } of [...events, ...ends].sort((a, b) => a.seq - b.seq)) {
      // An imported event was recorded long ago, and is news now.
      const txAt = Math.max(tx, this.#sight.txAt);
      yield* this.#passTime(txAt - 1);
      const always = this.#mutes.some((mute) => mute.ended === seq && mute.always === 1);
      yield this.#moveTo({ seq, txAt, validAt: txAt }, seq, always);
    }
    yield* this.#passTime(this.to.validAt);
  }

  /** Only what has come of it all. `last` is the position of the last event on the way, or 0. */
  atOnce(last: number): void {
    const ended = this.#endedMutes();
    // Of a mute that it was in already, nothing says what the watcher had heard before.
    const always = ended.some((mute) => mute.always === 1 || mute.began <= (this.from?.seq ?? 0));
    const cause = Math.max(last, ...ended.map((mute) => mute.ended ?? 0));
    this.#moveTo(this.to, cause > 0 ? cause : undefined, always);
  }

  *#passTime(untilMs: number): Generator<void> {
    while (this.#sight.turnsAt <= untilMs) {
      const { seq, txAt, turnsAt: validAt } = this.#sight;
      yield this.#moveTo({ seq, txAt, validAt }, undefined, false);
    }
  }

  #moveTo(viewpoint: Viewpoint, causeSeq: number | undefined, always: boolean): void {
    const sight = this.#sight = this.#look(viewpoint);
    const { index, timeline, trust } = this;
    index.sights.keep({ timeline, trust, sight, isLatest: sight.seq >= index.end && sight.txAt >= index.latestTx });
    const [was, is] = [this.#heard, this.#believed(sight)];
    const isSame = was && is ? sameJson(was.event.value, is.event.value) : was === is;
    if (this.#muteOn(sight) || (isSame && !always && !this.#isUnsure)) return;
    [this.#heard, this.#isUnsure] = [is, false];
    this.changes.push({ ...viewpoint, change: this.#describe(sight, is, causeSeq), bytes: is?.bytes ?? 0 });
  }

  #describe({ stretch, validAt }: Sight, believed: Stretch | undefined, causeSeq: number | undefined): Change {
    const { subject, predicate, space } = this.timeline;
    const cause = causeSeq === undefined ? this.#justWritten(stretch) : this.#causeAt(causeSeq, stretch);
    return {
      subject,
      predicate,
      space,
      timelineId: publicTimelineId(this.timeline),
      value: believed?.event.value ?? null,
      factId: believed?.event.factId ?? null,
      validFrom: stretch?.from ?? validAt,
      winner: stretch?.event.factId,
      claimed: (stretch?.event ?? cause?.event)?.trust === "claimed" || undefined,
      cause: cause && { seq: cause.seq, chain: cause.event && chainAfter(cause.event) },
    };
  }

  #causeAt(seq: number, stretch: Stretch | undefined): { seq: number; event?: LedgerEvent } {
    if (seq === stretch?.seq) return stretch;
    return { seq, event: this.index.db.document("SELECT json FROM events WHERE seq = ?", seq) };
  }

  /**
   * A writer whose clock is a little ahead of the ledger's makes entries that come due at once. They count as its doing,
   * or a loop of such writers would never be seen to be one.
   */
  #justWritten(stretch: Stretch | undefined): { seq: number; event?: LedgerEvent } | undefined {
    const leadMs = stretch && this.from ? stretch.from - stretch.event.txTime : 0;
    return stretch?.state === "believed" && leadMs > 0 && leadMs < limits.ceilingLeadMs
      ? { seq: 0, event: stretch.event }
      : undefined;
  }

  #look(viewpoint: Viewpoint): Sight {
    const recalled = this.index.sights.recall(this.timeline, this.trust, viewpoint);
    if (recalled) return recalled;
    const { seq: seqMax, txAt, validAt } = viewpoint;
    const known = new KnownTimeline(this.index, this.timeline, {
      txAt,
      seqMax,
      attestedOnly: this.trust === "attested",
    });
    const [next] = stretches(known, validAt);
    const stretch = next && next.from <= validAt ? next : undefined;
    return { seq: seqMax, txAt, validAt, stretch, turnsAt: stretch?.to ?? next?.from ?? Infinity };
  }

  #believed({ stretch }: Sight): Stretch | undefined {
    return stretch?.state === "believed" && (this.trust ?? stretch.event.trust) === stretch.event.trust
      ? stretch
      : undefined;
  }

  /** The mute that hides what is seen. What others have written since it began gets through, so that control goes on. */
  #muteOn({ seq, stretch }: Sight): Muted | undefined {
    const othersTx = stretch && !stretch.event.receipt.recomputation ? stretch.event.txTime : -Infinity;
    return this.#mutes.find(({ began, ended, crossed, tx }) =>
      began <= seq && seq < (ended ?? Infinity) && !((crossed ?? Infinity) <= seq && othersTx >= tx)
    );
  }

  #endedMutes(): Muted[] {
    return this.#mutes.filter(({ ended }) => ended !== null && ended <= this.to.seq);
  }
}
