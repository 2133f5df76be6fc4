import { assert } from "../assert.ts";
import { scratch } from "../support/scratch.ts";
import type { Bench } from "./bench.ts";
import { memoryMiB } from "./footprint.ts";
import { Lamps } from "./lamps.ts";
import { drive, keepBusy, median } from "./load.ts";
import { Readings, subjects } from "./readings.ts";
import { rounded } from "./report.ts";

/** Requests a second. A round is 1,000 stimuli. */
const paces = { rounds: 2, writes: 200, queries: 200 };
const looks = 120;

/**
 * A steady mixed load for ten minutes. Memory is flat if its median in the last quarter is at most 5% above that in
 * the second. The first quarter is left to the caches, which are bounded but start empty.
 */
export async function soak(bench: Bench) {
  if (!bench.wants("soak", "soak-early")) return;
  const seconds = bench.scaled(600);
  using folder = scratch();
  await using node = await bench.node(folder.path);
  const [lamps, readings] = [await Lamps.deploy(node, 1_000), new Readings()];
  await drive(node.url, readings.batch, { connections: 1, requests: 1 });
  await drive(node.url, lamps.round, { connections: 1, requests: 1 });

  const seriesMiB: number[] = [];
  function look() {
    seriesMiB.push(memoryMiB(node.pid));
    if (seriesMiB.length % 10 === 0) bench.say(`soaking at ${rounded(median(seriesMiB.slice(-10)))} MiB`);
    return Promise.resolve(0);
  }
  // A query stays behind the writes that may still be on their way.
  const query = () => readings.query(Math.max(subjects, readings.count - subjects));
  const steady = async (next: typeof query, connections: number, pace: number) => {
    const { perSecond } = await drive(node.url, next, { connections, seconds, pace });
    assert(perSecond > 0.9 * pace, `The load was not steady: ${rounded(perSecond)} requests a second, for ${pace}`);
  };
  await Promise.all([
    steady(lamps.round, 1, paces.rounds),
    steady(readings.one, 16, paces.writes),
    steady(query, 16, paces.queries),
    keepBusy([look], { requests: looks, pace: looks / seconds }),
  ]);
  await node.expect({ ...lamps.counts, eventsTotal: readings.count + lamps.beliefs });
  await readings.check(node);

  const quarter = (n: number) => median(seriesMiB.slice((n - 1) * looks / 4, n * looks / 4));
  await bench.sample("soak-early", () => quarter(2));
  await bench.sample("soak", () => quarter(4));
}
