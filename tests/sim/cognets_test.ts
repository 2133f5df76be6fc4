/** The example cognets, on readings made by hand. The channels have names that no cognet could guess. */

import type { Api, InputOf } from "../../gateway/client/api.ts";
import { scratchNode } from "../../gateway/node/scratch_node.ts";
import { assertEquals } from "../assert.ts";
import { at, commands, deploy, stretches } from "./examples.ts";

/** Declares a body with one sense, and gives a function that publishes [minute, value] pairs on it, one by one. */
async function sensor(api: Api, body: string, profile: string, more: Partial<InputOf<"declareBody">> = {}) {
  await api.call("declareBody", { id: body, clock: "recorded", senses: [{ channel: "/x7", profile }], ...more });
  return async (...readings: [number, ...number[]][]) => {
    for (const [minute, ...values] of readings) {
      await api.call("publishStimuli", { stimuli: [{ body, channel: "/x7", time: at(minute), values }], wait: true });
    }
  };
}

Deno.test("occupancy", async (t) => {
  // Every instance is reset before each tick, so state in a module variable would show.
  await using node = scratchNode({ forceRestarts: true });
  const { api } = node;
  await deploy(api, "occupancy");

  await t.step("a late reading holds only until the next one, even if that one changed nothing", async () => {
    const publish = await sensor(api, "a", "illuminance");
    await publish([0, 5], [20, 5], [30, 5], [10, 500], [40, 5]);
    assertEquals(await stretches(api, "a", "occupied"), [[false, 0, 10], [true, 10, 20], [false, 20, null]]);
    await publish([15, 5], [50, 500]);
    assertEquals(await stretches(api, "a", "occupied"), [
      ...[[false, 0, 10], [true, 10, 15]],
      ...[[false, 15, 20], [false, 20, 50], [true, 50, null]],
    ]);
  });

  await t.step("after a retraction, what the light says is believed afresh", async () => {
    const publish = await sensor(api, "b", "illuminance");
    await publish([0, 5], [10, 500]);
    const [fact] = await api.all("factsAsOf", { subject: "b" });
    await api.call("retractFact", { factId: fact!.factId, reason: "a torch" });
    await publish([20, 500], [30, 500]);
    assertEquals(await stretches(api, "b", "occupied"), [[false, 0, 20], [true, 20, null]]);
  });
});

Deno.test("thermostat", async (t) => {
  await using node = scratchNode({ forceRestarts: true });
  const { api } = node;
  await deploy(api, "thermostat");

  await t.step("it tells the declared control once, and follows a new set point at once", async () => {
    const publish = await sensor(api, "a", "temperature", { controls: [{ channel: "/trv" }] });
    await publish([0, 15], [5, 15], [10, 15.1], [15, 15]);
    await api.call("setParams", { cognet: "thermostat", rules: [{ bodies: "a", values: { setPoint: 10 } }] });
    assertEquals((await api.all("listOutputs", { body: "a" })).map(({ data }) => data), [
      { channel: "/trv", value: 100 },
      { channel: "/trv", value: 0 },
    ]);
  });

  await t.step("it tells the valve again once an operator has let go", async () => {
    const publish = await sensor(api, "b", "temperature");
    await publish([0, 15]);
    await api.call("setPresence", { body: "b", state: "overridden" });
    await publish([5, 15]);
    await api.call("setPresence", { body: "b", state: "embodied" });
    await publish([10, 15], [15, 15]);
    assertEquals(await commands(api, "b"), [100, 100]);
  });

  await t.step("it leaves alone a body without a thermometer, or whose control is no valve", async () => {
    await (await sensor(api, "c", "humidity", { controls: [{ channel: "/trv" }] }))([0, 15]);
    await (await sensor(api, "d", "temperature", { controls: [{ channel: "/lamp", profile: "dimmer" }] }))([0, 15]);
    assertEquals([await commands(api, "c"), await commands(api, "d"), await api.all("listParked", {})], [[], [], []]);
  });
});

Deno.test("health", async (t) => {
  await using node = scratchNode({ forceRestarts: true });
  const { api } = node;
  await deploy(api, "health");

  await t.step("a spike is retracted, and a jump that lasts is not", async () => {
    await (await sensor(api, "a", "temperature"))([0, 20], [5, 85], [10, 20.5], [15, 9], [20, 9.5]);
    assertEquals(await stretches(api, "a", "temperature"), [[20, 0, 10], [20.5, 10, 15], [9, 15, 20], [9.5, 20, 50]]);
  });

  await t.step("a stuck sensor's repeats are retracted, so that its belief runs out", async () => {
    await (await sensor(api, "b", "co2"))([0, 500], [20, 500], [40, 500], [60, 500], [80, 500], [100, 510]);
    assertEquals(await stretches(api, "b", "co2"), [[500, 0, 30], [510, 100, 130]]);
    assertEquals(await stretches(api, "b", "co2.sensor"), [["ok", 0, 60], ["stuck", 60, 100], ["ok", 100, null]]);
  });

  await t.step("a dark night is no fault", async () => {
    await (await sensor(api, "c", "illuminance"))([0, 0], [25, 0], [50, 0], [75, 0], [80, 900], [85, 0]);
    assertEquals(await stretches(api, "c", "illuminance.sensor"), [["ok", 0, null]]);
  });
});

Deno.test("the pilot drives on, turns from a wall, and backs off after a bump", async () => {
  await using node = scratchNode({ forceRestarts: true });
  const { api } = node;
  await deploy(api, "pilot");
  const imu = { channel: "/q", profile: "sensor_msgs/Imu", labels: ["angular_velocity.z", "linear_acceleration.x"] };
  const publish = await sensor(api, "a", "range", { senses: [{ channel: "/x7", profile: "range" }, imu] });
  await publish([0, 3, 3, 3], [1, 2, 0.4, 1], [2, 1, 0.7, 2], [0.5, 3, 3, 3]);
  await api.call("publishStimuli", {
    stimuli: [{ body: "a", channel: "/q", time: at(3), values: [0, -5] }],
    wait: true,
  });
  assertEquals(await commands(api, "a"), [
    { linear: 0.6, angular: 0 },
    { linear: 0, angular: -1.2 },
    { linear: 0, angular: -1.2 },
    { linear: -0.3, angular: 0 },
  ]);
});
