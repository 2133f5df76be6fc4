import { publishRecordings } from "../../../../gateway/client/publish_recording.ts";
import { openRecording } from "../../../../gateway/formats/recordings/recording.ts";
import { MemoryLog } from "../../../../streams/memory/memory_log.ts";
import { assert, assertEquals, assertMatch } from "../../../assert.ts";
import { eventually } from "../../../support/eventually.ts";
import { memoryNode } from "../../../support/memory_node.ts";
import { scratch } from "../../../support/scratch.ts";
import { deployPlain, type Doors, everyText, instanceOn, onStart, summing, t0, watching } from "../rig.ts";
import { Building, stepMs } from "./building.ts";

const record = ({ client }: Doors, ...ids: string[]) =>
  Promise.all(ids.map((id) => client.declare({ id, clock: "recorded", senses: [{ channel: "/in" }] })));

Deno.test("files that are fed together are one run, in whatever order their rows lie", async () => {
  const building = new Building(2, 2, 6);
  const [header, ...lines] = building.csv.split("\n");
  const byRoom = (floor: string) =>
    [header, ...building.rooms.flatMap((room) => lines.filter((line) => line.includes(room) && room.startsWith(floor)))]
      .join("\n");
  using folder = scratch({ "a.csv": byRoom("floor-0"), "b.csv": byRoom("floor-1") });
  const feedOf = async (key: string) => ({
    key,
    recording: await openRecording(folder.file(key), { bodyColumn: "room" }),
  });
  using log = new MemoryLog();
  await using node = await memoryNode(log);
  await building.deploy(node);
  const published = await publishRecordings(node.api, [await feedOf("a.csv"), await feedOf("b.csv")]);
  assertEquals(published, { stimuli: lines.length, repeated: 0, lockstep: true });
  assertEquals(await building.believed(node.api), building.expected);
  await instanceOn(node, "floor", "floor-1").assertReplays();
});

Deno.test("a run in lockstep", async (t) => {
  using log = new MemoryLog();
  await using node = await memoryNode(log, { partitions: 3 });
  const text = (body: string, content: string, seconds: number) => ({
    body,
    channel: "/in",
    content,
    time: t0 + 1_000 * seconds,
  });
  const publish = (...stimuli: ReturnType<typeof text>[]) => node.client.publish(stimuli);

  await t.step("in a diamond, the last never sees one side without the other", async () => {
    await record(node, "a", "side-b", "side-c", "d");
    await deployPlain(node, "a", `systems: { ${everyText(`kernel.memory.set({ predicate: "n", value: +content })`)} }`);
    await deployPlain(node, "side", watching([{ subjects: "a" }], summing("n")));
    await deployPlain(
      node,
      "d",
      watching([{ subjects: "side-*" }], "say(changes.map(({ subject, value }) => [subject, value]))"),
    );
    await publish(text("a", "1", 0), text("a", "2", 1), text("a", "3", 2));
    assertEquals(await instanceOn(node, "d").said(), [1, 2, 3].map((n) => [["side-b", n], ["side-c", n]]));
  });

  await t.step("a change from outside is heard at the body's present, between runs", async () => {
    await node.ledger.set({ subject: "a", predicate: "n", value: "not yet" });
    await node.ledger.set({ subject: "a", predicate: "n", value: 7, validFrom: t0 + 2_000 });
    await eventually(async () =>
      assertEquals((await instanceOn(node, "d").said()).slice(3), [[["side-b", 7], ["side-c", 7]]])
    );
    assertEquals((await node.client.outputs({ body: "d" })).at(-1)?.time, new Date(t0 + 2_000).toISOString());
  });

  await t.step("a read sees its own earlier ticks, and nothing else of its step", async () => {
    await record(node, "peer-1", "peer-2");
    const code = `
      const facts = await kernel.memory.asOf({ subject: null, predicate: "said" });
      const note = await kernel.knowledge.read("last", { subject: "shared" });
      say([facts.map(({ value }) => value), note?.text ?? null]);
      kernel.memory.set({ predicate: "said", value: content });
      kernel.knowledge.write("last", content, { subject: "shared" });`;
    await deployPlain(node, "peer", `systems: { ${everyText(code)} }`);
    const stimuli = [
      text("peer-2", "x", 10),
      text("peer-1", "a", 10),
      text("peer-2", "y", 10),
      text("peer-1", "b", 10),
      text("peer-1", "c", 11),
    ];
    await node.api.call("publishRows", { key: "peers", rows: stimuli.map((each, row) => ({ row, stimuli: [each] })) });
    assertEquals(await instanceOn(node, "peer", "peer-1").said(), [[[], null], [["a"], "a"], [["b", "y"], "y"]]);
    assertEquals(await instanceOn(node, "peer", "peer-2").said(), [[[], null], [["x"], "x"]]);
  });

  await t.step("the messages of one step are one tick, in the order of their senders' names", async () => {
    await record(node, "hub", "spoke-1", "spoke-2", "spoke-3");
    await deployPlain(node, "spoke", `systems: { ${everyText(`kernel.send("hub", { channel: "/m", content })`)} }`);
    await deployPlain(
      node,
      "hub",
      watching([], "say([now, stimuli.map(({ from, data }) => from.body + data.content)])"),
    );
    await publish(
      text("spoke-3", "c", 20),
      text("spoke-1", "a", 20),
      text("spoke-2", "b", 20),
      text("spoke-1", "d", 21),
    );
    assertEquals(await instanceOn(node, "hub").said(), [
      [t0 + 20_000, ["spoke-1a", "spoke-2b", "spoke-3c"]],
      [t0 + 21_000, ["spoke-1d"]],
    ]);
  });

  await t.step("a loop of messages is parked, and the run goes on", async () => {
    await record(node, "echo-1", "echo-2");
    const code =
      `if (content === "end") say("ended"); else kernel.send(kernel.body().id === "echo-1" ? "echo-2" : "echo-1", { channel: "/m", content })`;
    await deployPlain(node, "echo", `systems: { ${everyText(code)} }`);
    await publish(text("echo-1", "go", 30), text("echo-1", "end", 31));
    const [parked, ...others] = await node.api.all("listParked", {});
    assertMatch(parked.reason, /Too many hops.*echo on echo-2 -> echo on echo-1/);
    assertEquals([others, await instanceOn(node, "echo", "echo-1").said()], [[], ["ended"]]);
  });

  await t.step("an expiry that meets its renewal is not heard, and one that comes earlier is", async () => {
    await record(node, "ttl", "watch");
    const code = `kernel.memory.set({ predicate: "up", value: content, ttlMs: 2000 })`;
    await deployPlain(node, "ttl", `systems: { ${everyText(code)} }`);
    await deployPlain(node, "watch", watching([{ subjects: "ttl" }], "say(changes[0].value)"));
    await publish(text("ttl", "a", 40), text("ttl", "b", 42), text("ttl", "c", 45));
    assertEquals(await instanceOn(node, "watch").said(), ["a", "b", null, "c"]);
  });

  await t.step("a body with readings keeps its own clock, until a change moves it", async () => {
    await record(node, "own", "mover", "stranger");
    await deployPlain(
      node,
      "mover",
      `systems: { ${everyText(`kernel.memory.set({ predicate: "n", value: content })`)} }`,
    );
    const parts = `${watching([{ subjects: "mover" }], "say([now, changes.length])")}, ${
      onStart(`kernel.clock.every(5000, () => say("timer"))`)
    }`;
    await deployPlain(node, "own", parts);
    await publish(text("own", "", 50), text("stranger", "", 56), text("mover", "x", 57));
    assertEquals(await instanceOn(node, "own").said(), [[t0 + 50_000, 0], "timer", [t0 + 57_000, 1]]);
    await publish(text("stranger", "", 70));
    assertEquals((await instanceOn(node, "own").said()).length, 3);
  });

  await t.step("a body without readings has its timers, and takes its own time from its first reading", async () => {
    await node.client.declare({ id: "idle", clock: "recorded", senses: [] });
    await deployPlain(node, "idle", onStart(`kernel.clock.every(${stepMs}, () => say(Date.now() - ${t0}))`));
    await publish(text("stranger", "", 290), text("stranger", "", 310), text("stranger", "", 600));
    await publish(text("idle", "", -310), text("idle", "", -290));
    assertEquals(await instanceOn(node, "idle").said(), [300_000, 600_000, -300_000]);
    assert((await instanceOn(node, "idle").assertReplays()).identical);
  });
});

Deno.test("a run in which no cognet reads, watches or sends needs no lockstep", async () => {
  using log = new MemoryLog();
  await using node = await memoryNode(log, { partitions: 2 });
  const needs = async (id: string) =>
    (await node.api.call("publishRows", {
      key: "k",
      bodies: [{ id, clock: "recorded", senses: [{ channel: "/in" }] }],
    })).lockstep;
  const deploy = (name: string, code: string) => deployPlain(node, name, `systems: { ${everyText(code)} }`);
  await deploy("writer", `kernel.memory.set({ predicate: "n", value: 1 }); kernel.clock.after(1, () => {})`);
  await deploy("doubtful", `const { memory } = kernel;`);
  assertEquals([await needs("writer"), await needs("doubtful")], [undefined, true]);
});

Deno.test("a cognet that listens for refusals hears each before its next reading, however the readings are cut", async () => {
  using log = new MemoryLog();
  await using node = await memoryNode(log, { partitions: 2 });
  const run = `const { channel, content } = stimuli[0].data;
    if (channel === "/memory/refused") return say("no");
    say(content);
    kernel.memory.assert({ predicate: "p", value: 1, supersedes: "nothing" });`;
  await deployPlain(node, "wrong", `main: { reads: ["stimuli"], run({ stimuli }) { ${run} } }`);
  const [slow, fast] = ["wrong-slow", "wrong-fast"].map((body) => instanceOn(node, "wrong", body));
  await record(node, slow.id.body, fast.id.body);
  for (const text of "abc") await slow.tell(text);
  await fast.tell(..."abc");
  const expected = ["a", "no", "b", "no", "c", "no"];
  assertEquals([await slow.said(), await fast.said()], [expected, expected]);
});
