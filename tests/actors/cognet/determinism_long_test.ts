import { assertEquals } from "../../assert.ts";
import { ganglion } from "../../support/command.ts";
import { testNode } from "../../support/node.ts";
import { scratch } from "../../support/scratch.ts";
import { loopbackService, t0 } from "./rig.ts";

const restless = {
  "main.ts": `export default defineCognet({ uses: ["square"] });`,
  "systems/mix.ts": `export default defineSystem({
    reads: ["stimuli"],
    async run({ stimuli }) {
      const n = stimuli[0]!.data.values[0]!;
      const square = n % 500 === 0 ? await services.square!.call(n) : null;
      kernel.output("command", { value: [n, Date.now(), new Date().getHours(), Math.random(), square] });
      if (square !== null) kernel.memory.set({ predicate: "luck", value: Math.random() });
    },
  });`,
  "plugins/chime.ts": `export default definePlugin({
    "session.start"() {
      kernel.clock.every(1_000, () => kernel.output("text", { content: \`\${new Date()} \${Math.random()}\` }));
    },
  });`,
};

Deno.test("10,000 stimuli give identical outputs at full speed, slowly, and replayed in another zone", async () => {
  // Rows 5,000 to 5,099 share one millisecond.
  const rows = Array.from({ length: 10_000 }, (_, i) => {
    const ms = 10 * (i >= 5_000 && i < 5_100 ? 5_000 : i);
    return `${new Date(t0 + ms).toISOString()},${i}`;
  });
  using folder = scratch({ "rover.csv": ["time,n", ...rows].join("\n") });
  await using service = loopbackService((n: number) => n * n);
  const config = { services: { square: { kind: "http", url: service.url } } } as const;
  const run = async (flags: string[], partitions: number) => {
    const node = await testNode({ config, partitions });
    await node.deploy("restless", restless);
    assertEquals((await ganglion(["feed", folder.file("rover.csv"), "--url", node.url, ...flags])).code, 0);
    const outputs = (await node.client.outputs()).map(({ time, type, data }) => ({ time, type, data }));
    return Object.assign(node, { outputs });
  };
  await using fast = await run([], 1);
  await using slow = await run(["--speed", "40"], 3);
  assertEquals([fast.outputs.length, service.requests.length], [10_099, 40]);
  assertEquals(slow.outputs, fast.outputs);
  const values = fast.outputs.flatMap(({ data: { value } }) => Array.isArray(value) ? [value] : []);
  assertEquals(values[5_000]?.toSpliced(3, 1), [5_000, t0 + 50_000, 0, 25_000_000]);
  assertEquals(new Set(values.map((value) => value[3])).size, 10_000);

  const events = await fast.ledger.events();
  const replayed = await ganglion(["replay", "--cognet", "restless", "--body", "rover", "--url", fast.url], {
    env: { TZ: "Asia/Kathmandu" },
  });
  assertEquals(
    [replayed.code, replayed.stdout],
    [0, "Replayed 10,100 ticks with 10,099 outputs and 20 writes: all identical.\n"],
  );
  assertEquals([service.requests.length, await fast.ledger.events()], [40, events]);
  assertEquals((await fast.client.outputs()).length, 10_099);
});
