import { assert, assertEquals } from "../../../assert.ts";
import { projectFile } from "../../../support/command.ts";
import { eventually } from "../../../support/eventually.ts";
import { needsMosquitto, testBroker } from "../../../support/mosquitto.ts";
import { bundleOf, testNode } from "../../../support/node.ts";
import { scratch } from "../../../support/scratch.ts";
import { spawnBridge } from "./running.ts";

Deno.test("a thermostat moves its own room's valve, towards that room's set point", needsMosquitto, async () => {
  using folder = scratch({
    "rooms.csv": [
      "body,topic,prefix,command,profile,unit",
      "cool room,z/sensor 1,air,,,",
      "cool room,z/valve 1,valve,z/valve 1/set/position,heater,%",
      "warm room,z/sensor 2,air,,,",
      "warm room,z/valve 2,valve,z/valve 2/set/position,heater,%",
    ].join("\n"),
  });
  await using node = await testNode();
  await using broker = await testBroker();
  await using device = await broker.device();
  await device.subscribe("z/+/set/#");
  await node.api.call("deployCognet", await bundleOf(projectFile("sim/cognets/thermostat")));
  await node.api.call("setParams", {
    cognet: "thermostat",
    rules: [{ bodies: "cool room", values: { setPoint: 12 } }, { bodies: "warm room", values: { setPoint: 28 } }],
  });
  await using _bridge = await spawnBridge(node, broker.url, ["--map", folder.file("rooms.csv")]);

  // The valve speaks first, and its own thermometer is as warm as the radiator.
  await device.say("z/valve 2", { local_temperature: 35 });
  await eventually(() => assertEquals(device.heard, [["z/valve 2/set/position", "0"]]));
  for (const room of [1, 2]) await device.say(`z/sensor ${room}`, { temperature: 20 });
  await eventually(() =>
    assertEquals(Object.fromEntries(device.heard), { "z/valve 1/set/position": "0", "z/valve 2/set/position": "100" })
  );
  const [room] = await node.api.all("listBodies", { body: "warm room" });
  assertEquals(room?.senses, [
    { kind: "vector", channel: "/air/temperature", profile: "temperature" },
    { kind: "vector", channel: "/valve/local_temperature", profile: "temperature" },
  ]);
  assertEquals(room?.controls.map(({ channel, profile, unit }) => [channel, profile, unit]), [[
    "/valve",
    "heater",
    "%",
  ]]);
});

Deno.test("a fresh command survives a restart, and no stale or stray one is sent", needsMosquitto, async () => {
  await using node = await testNode();
  await using broker = await testBroker();
  await using device = await broker.device();
  await device.subscribe("#");
  await node.deploy("relay", {
    "main.ts": `export default defineSystem({ reads: ["stimuli"], writes: [], run({ stimuli }) {
      for (const { data } of stimuli) if (data.content) kernel.output("command", { value: JSON.parse(data.content) });
    } });`,
  });
  const command = (body: string, value: unknown, ageMs = 0) =>
    node.client.publish({ body, channel: "/do", content: JSON.stringify(value), time: Date.now() - ageMs }, {
      wait: true,
    });
  const flags = ["--topic", "z/{body}/#", "--out", "z/{body}/set", "--max-age", "10m"];

  await command("lamp", "before the first start");
  await using first = await spawnBridge(node, broker.url, flags);
  await first.kill("SIGKILL");
  await command("lamp", "ON");
  await command("lamp", "stale", 3_600_000);
  for (const body of ["door/lock", "+", "#", "bell\u0007"]) await command(body, "stray");
  await command("lamp", { brightness: 7 });

  await using second = await spawnBridge(node, broker.url, flags);
  await second.said(/(?:^Dropping a command[^]*){5}/m);
  const expected = [["z/lamp/set", "ON"], ["z/lamp/set", '{"brightness":7}']];
  await eventually(() => assertEquals<unknown>(device.heard, expected));
  const { commands, stale, unsent, stimuli } = await second.stop();
  assertEquals({ commands, stale, unsent, stimuli }, { commands: 2, stale: 1, unsent: 4, stimuli: undefined });

  await command("lamp", 0);
  await using _third = await spawnBridge(node, broker.url, flags);
  await eventually(() => assert(device.heard.length > 2));
  assertEquals<unknown>(device.heard, [...expected, ["z/lamp/set", "0"]]);
});
