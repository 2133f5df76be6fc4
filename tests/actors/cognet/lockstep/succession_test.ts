import { Outside } from "../../../../actors/cognet/outside/outside.ts";
import type { StepEntry } from "../../../../actors/cognet/records/entries.ts";
import { NodeCore } from "../../../../gateway/node/node_core.ts";
import { systemClock } from "../../../../streams/base/clock.ts";
import { systemRandom } from "../../../../streams/base/random.ts";
import { MemoryClient } from "../../../../streams/memory/memory_client.ts";
import { MemoryLog } from "../../../../streams/memory/memory_log.ts";
import { Store } from "../../../../streams/store.ts";
import { assertEquals } from "../../../assert.ts";

Deno.test("a shard refuses what a former conductor has sent, however high its step's number", async () => {
  using log = new MemoryLog();
  await using store = await Store.on(new MemoryClient(log, systemClock, systemRandom), { partitions: 2 });
  const host = { hostId: "only", indexDir: null, alone: true, onCommit: () => {} };
  await using core = new NodeCore(store, { host, outside: new Outside({}), log: () => {} });
  await core.start();
  await core.host?.servingAll();

  const { cognets } = core.platform;
  const conductor = "former";
  const step: StepEntry = { kind: "step", tag: { n: 33, microstep: 0 }, points: [], before: [], fed: [] };
  for (const partition of [0, 1]) {
    assertEquals(await cognets.askIfServed(partition, "submit", conductor), null);
    assertEquals(await cognets.askIfServed(partition, "takeStep", { conductor, step, rows: [], news: [] }), null);
    assertEquals(await cognets.askIfServed(partition, "endRun", { conductor, step }), null);
  }
  // The present one goes on with step 1, which a shard that had heard of step 33 would refuse.
  await cognets.ask(0, "conduct", []);
});
