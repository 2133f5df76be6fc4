import { RunFinder } from "../../../gateway/api/run_finder.ts";
import { systemClock } from "../../../streams/base/clock.ts";
import { MemoryLog } from "../../../streams/memory/memory_log.ts";
import { Building, pollingParts, roomParts } from "../../actors/cognet/lockstep/building.ts";
import { deployPlain, plainArtifact } from "../../actors/cognet/rig.ts";
import { assertEquals } from "../../assert.ts";
import { eventually } from "../../support/eventually.ts";
import { memoryNode } from "../../support/memory_node.ts";

/** Publishes as if every shard were down when it is asked about lockstep, and waits until the rooms are out of date. */
async function publishOutOfStep({ platform, client, api }, readings) {
  const { cognets, runFinder } = platform;
  const down = Object.create(cognets, { askIfServed: { value: () => Promise.resolve(null) } });
  let nowMs = 0;
  platform.runFinder = new RunFinder(down, { ...systemClock, monotonicMs: () => nowMs += 1_000 });
  await client.publish(readings);
  platform.runFinder = runFinder;
  await eventually(async () =>
    assertEquals((await api.call("listOutdated", {})).outdated.map(({ cognet }) => cognet), ["room"])
  );
}

Deno.test("readings that miss their run while a shard is down leave cognets out of date, until they are recomputed", async () => {
  using log = new MemoryLog();
  await using node = await memoryNode(log);
  const building = new Building(1, 2, 6);
  await building.deploy(node, { polls: false });
  for (const id of building.rooms) await node.client.declare({ id, clock: "recorded", senses: [] });
  const [first, missed, last] = [[0, 4], [4, 8], [8]].map((range) => building.readings.slice(...range));

  await node.client.publish(first);
  await publishOutOfStep(node, missed);
  await node.client.publish(last);
  await node.api.call("recompute", { reason: "a shard was down" });
  assertEquals((await building.believed(node.api))["building sum"], building.sums(""));
});

Deno.test("readings that miss their run are also noticed if only a canary reads the ledger", async () => {
  using log = new MemoryLog();
  await using node = await memoryNode(log);
  const { rooms, readings } = new Building(1, 2, 2);
  for (const id of rooms) await node.client.declare({ id, clock: "recorded", senses: [] });
  await deployPlain(node, "room", roomParts, "", "*/room-*");
  await node.api.call("deployCognet", { ...plainArtifact(pollingParts), defaultName: "room", canary: rooms[0] });
  await publishOutOfStep(node, readings);
});
