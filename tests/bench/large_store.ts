/** The rows that need a million events. They share one store, since filling it is most of their time. */

import { assert } from "../assert.ts";
import { eventually } from "../support/eventually.ts";
import { scratch } from "../support/scratch.ts";
import type { Bench, BenchNode } from "./bench.ts";
import { failover } from "./failover.ts";
import { memoryMiB } from "./footprint.ts";
import { drive, type Request } from "./load.ts";
import { batchSize, Readings } from "./readings.ts";
import type { RowName } from "./rows.ts";

export async function largeStore(bench: Bench) {
  if (!bench.wants("as-of-small", "as-of", "memory", "restart", "restart-killed", "rebuild", "failover", "drain")) {
    return;
  }
  using folder = scratch();
  const readings = new Readings();
  let node = await bench.node(folder.path);
  await using _ = { [Symbol.asyncDispose]: () => node.stop() };

  async function fillTo(events: number) {
    const requests = (bench.scaled(events) - readings.count) / batchSize;
    await drive(node.url, readings.batch, { connections: 4, requests });
    await node.expect({ eventsTotal: readings.count });
    bench.say(`The store has ${readings.count} events`);
  }
  await fillTo(100_000);
  await queries(bench, "as-of-small", node.url, readings.query);
  await fillTo(1_000_000);
  await queries(bench, "as-of", node.url, readings.query);
  await bench.repeat("memory", () => queriedMiB(bench, node, readings));

  /** From the start of the process, and so of nats-server too, until every shard has given a right answer. */
  async function restartMs(signal: Deno.Signal, { withoutIndexes = false } = {}) {
    await node.kill(signal);
    if (withoutIndexes) await Deno.remove(folder.file("index"), { recursive: true });
    const startedMs = performance.now();
    node = await bench.node(folder.path);
    await eventually(async () => assert((await node.http("GET", "/readyz")).status === 200), 600_000);
    await drive(node.url, readings.query, { connections: 1, requests: 32 });
    const tookMs = performance.now() - startedMs;
    await readings.check(node);
    return tookMs;
  }
  await bench.repeat("restart", () => restartMs("SIGTERM"));
  await bench.repeat("restart-killed", () => restartMs("SIGKILL"));
  await bench.repeat(
    "rebuild",
    async () => readings.count / await restartMs("SIGTERM", { withoutIndexes: true }) * 1000,
  );

  await node.stop();
  await failover(bench, folder.path, readings);
}

export async function largerStore(bench: Bench) {
  if (!bench.wants("memory-large")) return;
  using folder = scratch();
  await using node = await bench.node(folder.path);
  const readings = new Readings();
  await drive(node.url, readings.batch, { connections: 4, requests: bench.scaled(10_000_000 / batchSize) });
  await node.expect({ eventsTotal: readings.count });
  await bench.repeat("memory-large", () => queriedMiB(bench, node, readings));
}

async function queriedMiB(bench: Bench, node: BenchNode, readings: Readings) {
  await drive(node.url, readings.query, { connections: 16, seconds: bench.settings.seconds / 4 });
  return memoryMiB(node.pid);
}

/** The median time of a query on one connection, after a warm-up. */
export async function queries(bench: Bench, row: RowName, url: string, next: () => Request, times?: number) {
  if (!bench.wants(row)) return;
  const { seconds, repeats } = bench.settings;
  const medianMs = async (seconds: number) => (await drive(url, next, { connections: 1, seconds })).medianMs;
  await medianMs(seconds / 2);
  await bench.sample(row, () => medianMs(seconds / 4), times ?? repeats);
}
