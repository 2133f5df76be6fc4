import { assertEquals } from "../assert.ts";
import { spawnNode } from "../support/command.ts";
import { scratch } from "../support/scratch.ts";
import { drive, type Request } from "./load.ts";
import { bytesUnder, report } from "./work.ts";

const bodies = 1_000;

/** Turns its belief over whenever the reading does. */
const lamp = {
  "main.ts": `export default defineSystem({
    reads: ["stimuli"],
    writes: ["lit"],
    run({ stimuli }) {
      for (const { data } of stimuli) {
        const lit = data.values[0] > 365;
        if (lit === ecs.get("room", "lit")) continue;
        ecs.set({ id: "room", components: { lit } });
        kernel.memory.set({ predicate: "lit", value: lit });
      }
    },
  });`,
};

/** With `wait`, the answer comes once the ticks and their ledger writes are committed. */
const publish = (stimuli: object[]): Request => ({ path: "/v1/stimuli?wait=true", body: JSON.stringify(stimuli) });

/** One reading for each body. In each round, one body in a hundred has its light switched. */
const round = (n: number) =>
  publish(
    Array.from(
      { length: bodies },
      (_, i) => ({ body: `body-${i}`, channel: "/light", values: [Math.floor((n + i) / 100) % 2 * 500] }),
    ),
  );

export async function stimuli(seconds: number) {
  using folder = scratch();
  await using node = await spawnNode(folder.path);
  await node.deploy("lamp", lamp);
  const warmUp = await drive(node.url, { connections: 2, requests: 40, request: round });
  const run = await drive(node.url, { connections: 8, seconds, request: (n) => round(warmUp.requests + n) });
  report("Stimuli through a sandboxed cognet, 1,000 bodies, each its own tick", run.perSecond * bodies, "a second");

  const { shards } = await node.api.call("readCluster", {});
  const total = (gauge: string) => shards.reduce((sum, { gauges }) => sum + (gauges[gauge] ?? 0), 0);
  const sent = (warmUp.requests + run.requests) * bodies;
  assertEquals([total("stimuliTotal"), total("ticksTotal"), total("parked")], [sent, sent + bodies, 0]);
  const journals = [0, 1, 2, 3].map((partition) =>
    bytesUnder(folder.file(`nats/jetstream/$G/streams/GANGLION_TICKS_${partition}`))
  );
  report("Journal for a stimulus and its tick", journals.reduce((a, b) => a + b) / sent, "bytes");

  const flip = (n: number) => publish([{ body: "body-0", channel: "/light", values: [n % 2 * 500] }]);
  report(
    "From a stimulus to a readable belief, idle node",
    (await drive(node.url, { connections: 1, seconds, request: flip })).medianMs,
    "ms, median",
  );
}
