import { setTimeout as delay } from "node:timers/promises";
import { assert, assertEquals } from "../../assert.ts";
import { eventually } from "../../support/eventually.ts";
import { testNode } from "../../support/node.ts";
import { deployPlain, echo, instanceOn, loopbackService, onStart, t0 } from "./rig.ts";

Deno.test("slow systems and timers", async (t) => {
  let gate = Promise.resolve();
  await using service = loopbackService(async () => (await Promise.all([delay(200), gate]), null));
  let skewMs = 0;
  await using node = await testNode({
    config: { services: { wait: { kind: "http", url: service.url } } },
    wallMs: () => Date.now() + skewMs,
  });

  await t.step("a system that waits 200 ms on a 100 Hz channel misses nothing, and a fast one keeps up", async () => {
    const system = (name: string, wait: string) =>
      `${name}: { reads: ["stimuli"], async run({ stimuli }) {
        await kernel.store.update("seen", (seen) => (seen ?? 0) + stimuli.length);
        ${wait}
        say({ by: "${name}", values: stimuli.map(({ data }) => data.values[0]), seen: await kernel.store.get("seen") });
      } }`;
    const systems = `${system("fast", "")}, ${system("slow", "await services.wait.call(null);")}`;
    await deployPlain(node, "pair", `main: { uses: ["wait"] }, systems: { ${systems} }`);
    const pair = instanceOn(node, "pair");
    const runsOf = async (name: string) =>
      (await pair.said()).map(Object).filter(({ by }) => by === name).map(({ values }) => values);
    const sent = Array.from({ length: 150 }, (_, i) => i);
    const startMs = performance.now();
    for (const i of sent) {
      await delay(Math.max(0, startMs + 10 * i - performance.now()));
      await node.client.publish({ body: "pair", channel: "/n", values: [i] });
    }
    await eventually(async () => assertEquals((await runsOf("slow")).flat(), sent));
    assert((await runsOf("slow")).some((run) => run.length > 1));
    assertEquals(await runsOf("fast"), sent.map((i) => [i]));

    // However long the slow one waits, the fast one is done when the publication is.
    const held = Promise.withResolvers<void>();
    gate = held.promise;
    for (const i of [150, 151]) await node.client.publish({ body: "pair", channel: "/n", values: [i] }, { wait: true });
    assertEquals([(await runsOf("fast")).length, (await runsOf("slow")).flat().length], [152, 150]);
    assertEquals(Object((await pair.said()).at(-1)).seen, 302);
    held.resolve();
    await eventually(async () => assertEquals((await runsOf("slow")).flat(), [...sent, 150, 151]));
    await pair.assertReplays();
  });

  await t.step("on a recorded body, timers follow the readings, and a restart doesn't shift them", async () => {
    const timers = `
      const stamp = (name) => () => say(name + (Date.now() - ${t0}));
      kernel.clock.every(1000, stamp("every"));
      if (source === "startup") kernel.clock.after(1500, stamp("after"));
      kernel.clock.after(100, stamp("cancelled"))();`;
    await deployPlain(node, "tape", `${echo}, ${onStart(timers)}`);
    const tape = instanceOn(node, "tape");
    await tape.record();
    const at = (ms: number) =>
      node.client.publish({ body: "tape", channel: "/in", content: `read${ms}`, time: t0 + ms }, { wait: true });
    for (const ms of [300, 1_000, 5_500]) await at(ms);
    await node.restart();
    for (const ms of [5_900, 6_100]) await at(ms);
    assertEquals(await tape.said(), [
      ...["read300", "every1000", "read1000", "after1800", "every5000", "read5500"],
      ...["read5900", "every6000", "read6100"],
    ]);
    await tape.assertReplays();
  });

  await t.step("on a live body, they need no stimulus, and the periods that a restart missed fire once", async () => {
    const hourMs = 3_600_000;
    skewMs = hourMs / 2 - Date.now() % hourMs + hourMs;
    const hour = Math.floor((Date.now() + skewMs) / hourMs);
    const timers = `kernel.clock.every(${hourMs}, () => say(Date.now() / ${hourMs} - ${hour}));
      kernel.clock.after(20, () => say(source))`;
    await deployPlain(node, "wall", onStart(timers));
    const wall = instanceOn(node, "wall");
    await node.client.declare({ id: "wall", senses: [] });
    await eventually(async () => assertEquals(await wall.said(), ["startup"]));
    await node.stop();
    skewMs += 3 * hourMs;
    await node.restart();
    await eventually(async () => assertEquals(await wall.said(), ["startup", 3, "recover"]));
    await wall.assertReplays();
  });

  await t.step("a long run of timer ticks without a stimulus replays exactly", async () => {
    const timer = `let left = 1100;
      const again = () => (say(Date.now()), --left && kernel.clock.after(left > 105 ? 1 : 3, again));
      again()`;
    await deployPlain(node, "chain", onStart(timer));
    const chain = instanceOn(node, "chain");
    await node.client.declare({ id: "chain", senses: [] });
    await eventually(async () => assertEquals((await chain.said()).length, 1_100));
    await chain.assertReplays();
  });
});
