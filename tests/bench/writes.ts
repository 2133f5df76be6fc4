import { assertEquals } from "../assert.ts";
import { spawnNode } from "../support/command.ts";
import { scratch } from "../support/scratch.ts";
import { drive } from "./load.ts";
import { batchOfWrites, batchSize, bytesUnder, oneWrite, report } from "./work.ts";

export async function writes(seconds: number) {
  using folder = scratch();
  await using node = await spawnNode(folder.path);
  const warmUp = await drive(node.url, { connections: 64, seconds: 2, request: oneWrite });
  const many = await drive(node.url, { connections: 256, seconds, request: oneWrite });
  report("Durable writes, one a request, 256 connections", many.perSecond, "a second");
  const alone = await drive(node.url, { connections: 1, seconds, request: oneWrite });
  report("Durable writes, one connection", alone.medianMs, "ms, median");
  const batched = await drive(node.url, { connections: 4, seconds, request: batchOfWrites });
  report("Durable writes, batches of 1,000", batched.perSecond * batchSize, "a second");

  // A batch answers 200 even when it refuses its items, so the figures only stand if the ledger has them all.
  const { shards } = await node.api.call("readCluster", {});
  const stored = shards.reduce((sum, { gauges }) => sum + (gauges.eventsTotal ?? 0), 0);
  assertEquals(stored, warmUp.requests + many.requests + alone.requests + batched.requests * batchSize);
  const journals = [0, 1, 2, 3].map((partition) =>
    bytesUnder(folder.file(`nats/jetstream/$G/streams/GANGLION_LEDGER_${partition}`))
  );
  report("Journal for a small fact", journals.reduce((a, b) => a + b) / stored, "bytes");
}
