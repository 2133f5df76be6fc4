import type { Api } from "../../gateway/client/api.ts";
import { assert, assertEquals } from "../assert.ts";
import { spawnNode } from "../support/command.ts";
import { eventually } from "../support/eventually.ts";
import { testNats } from "../support/nats.ts";
import { scratch } from "../support/scratch.ts";
import { Connection, drive, median } from "./load.ts";
import { batchOfWrites, batchSize, oneWrite, report } from "./work.ts";

const events = 1_000_000;
const kills = 5;

function balanced(api: Api, hosts: number) {
  return eventually(async () => {
    const cluster = await api.call("readCluster", {});
    assertEquals([cluster.ready, cluster.hosts.filter(({ shards }) => shards >= 2).length], [true, hosts]);
    assert(cluster.shards.every(({ standbys }) => standbys.length > 0));
  }, 300_000);
}

/** Writes to subjects on every shard while `disturb` runs. Gives the longest wait, and fails if any request does. */
async function longestWaitMs(url: string, disturb: () => Promise<unknown>) {
  let [longestMs, isOver] = [0, false];
  const writers = Array.from({ length: 16 }, async (_, subject) => {
    using connection = await Connection.open(url);
    while (!isOver) {
      const sentMs = performance.now();
      await connection.send(oneWrite(subject));
      longestMs = Math.max(longestMs, performance.now() - sentMs);
      await new Promise((resolve) => setTimeout(resolve, 10));
    }
  });
  await Promise.all([...writers, disturb().finally(() => isOver = true)]);
  return longestMs;
}

export async function failover() {
  await using nats = await testNats();
  using folder = scratch();
  const spawn = (role: string) => spawnNode(folder.path, ["--nats", nats.url, "--role", role]);
  await using gateway = await spawn("gateway");
  await using hosts = new AsyncDisposableStack();
  const running = [hosts.use(await spawn("host")), hosts.use(await spawn("host")), hosts.use(await spawn("host"))];
  await balanced(gateway.api, 3);
  await drive(gateway.url, { connections: 2, requests: events / batchSize, request: batchOfWrites });

  /** Ends the oldest host under load, and then starts another in its place. */
  async function replaceHost(signal: Deno.Signal) {
    await balanced(gateway.api, 3);
    const waitMs = await longestWaitMs(
      gateway.url,
      () => running.shift()!.kill(signal).then(() => balanced(gateway.api, 2)),
    );
    running.push(hosts.use(await spawn("host")));
    return waitMs;
  }
  const killedMs = [];
  for (let i = 0; i < kills; i++) killedMs.push(await replaceHost("SIGKILL"));
  report(
    "Longest wait for a write when a host is killed, 1 million events",
    median(killedMs),
    `ms, median of ${kills}`,
  );
  report("The same", Math.max(...killedMs), `ms, worst of ${kills}`);
  report("Longest wait for a write when a host drains, with no request failing", await replaceHost("SIGTERM"), "ms");
}
