/** The hard case for an as-of query: every event on one timeline, with corrections and a long run of retractions. */

import { scratch } from "../support/scratch.ts";
import type { Bench, BenchNode } from "./bench.ts";
import { queries } from "./large_store.ts";
import { drive, type Request } from "./load.ts";
import { batchOf, batchSize, epochMs, queryFor, randomBelow } from "./readings.ts";

/** Entry `n` has the value `n`. Its valid times are counted from `epochMs`. */
interface Entry {
  from: number;
  to?: number;
  txTime: number;
  retractedAt: number;
}

/** Finding the right answer takes longer than the query, so only one in this many is checked. */
const checkEvery = 50;

class Timeline {
  readonly entries: Entry[] = [];
  readonly factIds: string[] = [];

  /** Open entries in order, but every tenth corrects up to 20 ms anywhere before itself. */
  extend = () => {
    const first = this.entries.length;
    const periods = Array.from({ length: batchSize }, (_, i) => {
      const [n, from] = [first + i, randomBelow(first + i)];
      return n % 10 === 9 ? { from, to: Math.min(n, from + 1 + randomBelow(20)) } : { from: n };
    });
    const writes = periods.map(({ from, to }, i) => ({
      op: "set",
      subject: "meter",
      predicate: "reading",
      value: first + i,
      validFrom: epochMs + from,
      validTo: to && epochMs + to,
    }));
    return this.#write(writes, (i, txTime, factId = "") => {
      this.entries.push({ ...periods[i]!, txTime, retractedAt: Infinity });
      this.factIds.push(factId);
    });
  };

  retract(first: number, count: number) {
    const writes = this.factIds.slice(first, first + count).map((factId) => ({
      op: "retract",
      factId,
      reason: "wrong",
    }));
    return this.#write(writes, (i, txTime) => this.entries[first + i]!.retractedAt = txTime);
  }

  query(at: number, txAt: number): Request {
    const query = `subject=meter&predicate=reading&validAt=${epochMs + at}&txAt=${txAt}`;
    if (randomBelow(checkEvery) > 0) return { path: `/v1/facts?${query}` };
    const holds = ({ from, to = Infinity, txTime, retractedAt }: Entry) =>
      from <= at && at < to && txTime <= txAt && txAt < retractedAt;
    // A correction is recorded after every open entry that starts within it, so the last entry that holds is the winner.
    const winner = this.entries.findLastIndex(holds);
    return queryFor(winner < 0 ? [] : [winner], query);
  }

  #write(writes: object[], onEvent: (i: number, txTime: number, factId?: string) => void): Request {
    const batch = batchOf(writes);
    return {
      ...batch,
      check: (answer) => {
        batch.check?.(answer);
        const results: { txTime: string; fact?: { factId: string } }[] = JSON.parse(answer.toString()).results;
        results.forEach(({ txTime, fact }, i) => onEvent(i, Date.parse(txTime), fact?.factId));
      },
    };
  }
}

/** Two nodes take turns, so that a machine that changes its pace does so for both sizes. */
export async function timeline(bench: Bench) {
  if (!bench.wants("timeline-small", "timeline", "timeline-retracted")) return;
  using folder = scratch();
  await using smallNode = await bench.node(folder.file("small"));
  await using largeNode = await bench.node(folder.file("large"));
  const [small, large] = [await fill(bench, smallNode, 100_000), await fill(bench, largeNode, 1_000_000)];
  for (let i = 0; i < bench.settings.repeats; i++) {
    await queries(bench, "timeline-small", smallNode.url, small.anywhere, 1);
    await queries(bench, "timeline", largeNode.url, large.anywhere, 1);
    await queries(bench, "timeline-retracted", largeNode.url, large.inTheRun, 1);
  }
}

/** Gives the two kinds of query for the timeline that it has written. */
async function fill(bench: Bench, node: BenchNode, events: number) {
  const line = new Timeline();
  const { entries } = line;
  const fillTo = (events: number) =>
    drive(node.url, line.extend, { connections: 1, requests: (bench.scaled(events) - entries.length) / batchSize });

  await fillTo(55_000);
  const run = { first: bench.scaled(45_000), length: bench.scaled(10_000) };
  await drive(node.url, () => line.retract(run.first, run.length), { connections: 1, requests: 1 });
  const retractedBy = entries.length;
  await fillTo(events);
  await node.expect({ eventsTotal: entries.length + run.length });

  // A `txAt` is that of a random entry, so that the pauses in the filling don't weigh.
  const txAtFrom = (first: number) => entries[first + randomBelow(entries.length - first)]!.txTime;
  return {
    anywhere: () => line.query(randomBelow(entries.length), txAtFrom(0)),
    inTheRun: () => line.query(run.first + randomBelow(run.length), txAtFrom(retractedBy)),
  };
}
