import type { Refusal } from "../../../streams/base/refusal.ts";
import { Pacer } from "../../runtime/paging.ts";
import type { ShardContext } from "../../runtime/shard_kind.ts";
import type { LedgerClock } from "../index/clock.ts";
import type { LedgerIndex } from "../index/ledger_index.ts";
import type { Touched } from "../index/recent_touches.ts";
import type { LedgerPoint } from "../model/watch.ts";
import { type Changes, changesOf, type ChangesQuery } from "./changes.ts";
import { lastPosition, mayBeTouched, type Sieve, touchedIn } from "./touched.ts";

export interface WatchQueries {
  /** The end of its history. That is as known at the last write, or with `now` at this moment. */
  point(query: { now?: boolean }): Promise<LedgerPoint>;
  touched(query: { sieve: Sieve; after: number; to: number }): Promise<Touched[]>;
  /** Waits until something behind `after` is touched, or the transaction time is `dueAt`, but not for long. */
  nextTouched(
    query: { sieve: Sieve; after: LedgerPoint; dueAt?: number },
  ): Promise<{ point: LedgerPoint; touched: Touched[] }>;
  changes(queries: ChangesQuery[]): Promise<(Changes | Refusal)[]>;
}

const patienceMs = 5_000;

/** `settle` resolves once the answers at a transaction time are final. */
export function watchQueries(
  index: LedgerIndex,
  clock: LedgerClock,
  context: ShardContext,
  settle: (txAt: number) => Promise<void>,
): WatchQueries {
  /** The last write's time is final as it is, while a later one may have to wait for a ceiling. */
  async function pointAt(earliestTx: number): Promise<LedgerPoint> {
    const txAt = Math.max(index.latestTx, earliestTx);
    await settle(txAt);
    if (index.latestTx <= txAt) return { seq: lastPosition(index), txAt };
    const sql = "SELECT seq FROM events WHERE tx <= ? ORDER BY seq DESC LIMIT 1";
    return { seq: index.db.value<number>(sql, txAt) ?? 0, txAt };
  }

  return {
    point: ({ now }) => pointAt(now ? clock.now() : 0),
    touched: ({ sieve, after, to }) => touchedIn(index, sieve, after, to),

    async nextTouched({ sieve, after, dueAt = Infinity }): ReturnType<WatchQueries["nextTouched"]> {
      const endMs = context.clock.monotonicMs() + patienceMs;
      const leftMs = (): number => Math.min(endMs - context.clock.monotonicMs(), dueAt - clock.now());
      let [scanned, touched]: [number, Touched[]] = [after.seq, []];
      const hasNews = (): boolean => {
        if (lastPosition(index) > scanned && mayBeTouched(index, sieve, scanned)) return true;
        scanned = Math.max(scanned, lastPosition(index));
        return false;
      };
      for (let ms; touched.length === 0 && (ms = leftMs()) > 0;) {
        await context.until(hasNews, ms);
        touched = await touchedIn(index, sieve, scanned, scanned = lastPosition(index));
      }
      const point = await pointAt(Math.max(after.txAt, clock.now() >= dueAt ? dueAt : 0));
      const rest = point.seq > scanned ? await touchedIn(index, sieve, scanned, point.seq) : [];
      return { point: { ...point, seq: Math.max(point.seq, scanned) }, touched: touched.concat(rest) };
    },

    async changes(queries): ReturnType<WatchQueries["changes"]> {
      const answers: (Changes | Refusal)[] = [];
      const pacer = new Pacer(context.clock);
      for (const query of queries) {
        if (pacer.isDue) await pacer.rest();
        answers.push(await changesOf(index, query));
      }
      return answers;
    },
  };
}
