import { cpSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import type { Api } from "../../gateway/client/api.ts";
import { startPrivateServer } from "../../streams/server/mod.ts";
import { assert, assertEquals } from "../assert.ts";
import { eventually } from "../support/eventually.ts";
import type { Bench } from "./bench.ts";
import { Connection, timedMs } from "./load.ts";
import type { Readings } from "./readings.ts";

function balanced(api: Api, hosts: number) {
  return eventually(async () => {
    const cluster = await api.call("readCluster", {});
    assertEquals([cluster.ready, cluster.hosts.filter(({ shards }) => shards >= 2).length], [true, hosts]);
    assert(cluster.shards.every(({ standbys }) => standbys.length > 0));
  }, 300_000);
}

/** Writes to subjects on every shard while `disturb` runs. Gives the longest wait, and fails if any request does. */
async function longestWaitMs(url: string, readings: Readings, disturb: () => Promise<unknown>) {
  let [longestMs, isOver] = [0, false];
  const writers = Array.from({ length: 16 }, async () => {
    using connection = await Connection.open(url);
    while (!isOver) {
      const waitedMs = await timedMs(() => connection.send(readings.one()));
      longestMs = Math.max(longestMs, waitedMs);
      await delay(10);
    }
  });
  await Promise.all([...writers, disturb().finally(() => isOver = true)]);
  return longestMs;
}

/** Runs a gateway and three hosts on the store that a stopped node has left in `dataDir`. */
export async function failover(bench: Bench, dataDir: string, readings: Readings) {
  if (!bench.wants("failover", "drain")) return;
  // Each host starts with the indexes that it would have after a while, and need not build them.
  for (const slot of [1, 2]) cpSync(`${dataDir}/index/0`, `${dataDir}/index/${slot}`, { recursive: true });
  await using nats = await startPrivateServer({ dataDir });
  const url = nats.url.replace("//", `//${nats.user}:${nats.password}@`);
  await using nodes = new AsyncDisposableStack();
  const spawn = async (role: string) => nodes.use(await bench.node(dataDir, ["--nats", url, "--role", role]));
  const gateway = await spawn("gateway");
  const hosts = [await spawn("host"), await spawn("host"), await spawn("host")];

  /** Ends the oldest host under load, and then starts another in its place. */
  async function replaceHost(signal: Deno.Signal) {
    await balanced(gateway.api, 3);
    const disturb = () => hosts.shift()!.kill(signal).then(() => balanced(gateway.api, 2));
    const waitMs = await longestWaitMs(gateway.url, readings, disturb);
    hosts.push(await spawn("host"));
    return waitMs;
  }
  await bench.repeat("failover", () => replaceHost("SIGKILL"));
  await bench.repeat("drain", () => replaceHost("SIGTERM"));
  await readings.check(gateway);
}
