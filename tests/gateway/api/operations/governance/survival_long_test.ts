import { assert, assertEquals, assertRejects } from "../../../../assert.ts";
import { ganglion, spawnNode } from "../../../../support/command.ts";
import { filesHolding } from "../../../../support/disk.ts";
import { eventually } from "../../../../support/eventually.ts";
import { testNats } from "../../../../support/nats.ts";
import { testNode } from "../../../../support/node.ts";
import { scratch } from "../../../../support/scratch.ts";

/** On a recorded body its tick lasts until the service answers, and a job waits for a tick that has read. */
const waiter = {
  "main.ts": `
    export default defineCognet({
      uses: ["gate"],
      systems: [{ name: "wait", reads: ["stimuli"], run: () => kernel.memory.asOf().then(() => services.gate.call({})) }],
    });`,
};

Deno.test("a cascade whose node is killed half-way is finished by the next", async () => {
  const [called, opened] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
  await using gate = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async () => {
    called.resolve();
    await opened.promise;
    return Response.json({});
  });
  using _ = { [Symbol.dispose]: opened.resolve };
  const config = { services: { gate: { kind: "http", url: `http://127.0.0.1:${gate.addr.port}` } } } as const;
  using folder = scratch({ "config.json": JSON.stringify(config) });
  const dataDir = folder.file("data");
  await using doomed = await spawnNode(dataDir, ["--config", folder.file("config.json"), "--partitions", "2"]);
  const root = (await doomed.ledger.set({ subject: "a", predicate: "p", value: 1 })).fact.factId;
  await doomed.ledger.set({ subject: "b", predicate: "p", value: 2, derivedFrom: [root] });
  await doomed.client.declare({ id: "w", clock: "recorded", senses: [] });
  await doomed.deploy("waiter", waiter);
  await doomed.api.call("publishStimuli", { stimuli: [{ body: "w", channel: "/n", values: [1] }], lockstep: false });
  await called.promise;

  const cut = assertRejects(() => doomed.ledger.retract({ factId: root, reason: "r", cascade: "declared" }));
  await eventually(async () => assertEquals((await doomed.ledger.asOf()).map(({ subject }) => subject), ["b"]));
  await doomed.kill("SIGKILL");
  await cut;
  opened.resolve();
  await using next = await testNode({ dataDir, config });
  await eventually(async () => assertEquals(await next.ledger.asOf(), []));
  assertEquals((await next.ledger.events()).filter(({ kind }) => kind === "retract").length, 2);
});

Deno.test("an erasure whose node is killed half-way is finished by the next", async () => {
  using folder = scratch();
  await using doomed = await spawnNode(folder.path, ["--partitions", "1"]);
  // One record each, so that rewriting them takes far longer than noticing that it has begun.
  for (let i = 0; i < 150; i++) await doomed.ledger.set({ subject: "s", predicate: `p${i}`, value: "half-erased" });
  const begun = doomed.ledger.follow({ cursor: (await doomed.api.call("ledgerEvents", { cursor: "latest" })).cursor });
  const cut = assertRejects(() => doomed.ledger.forget({ subject: "s", reason: "r" }));
  for await (const _ of begun) break;
  await doomed.kill("SIGKILL");
  await cut;
  assert(filesHolding(folder.path, "half-erased").length > 0);
  await Deno.remove(folder.file("index"), { recursive: true });

  await using next = await testNode({ dataDir: folder.path, partitions: 1 });
  await eventually(() => assertEquals(filesHolding(folder.path, "half-erased"), []));
  assertEquals((await next.ledger.asOf()).filter(({ forgotten }) => forgotten).length, 150);
});

const copier = {
  "main.ts": `
    export default defineSystem({
      reads: ["stimuli"],
      async run({ stimuli: [{ data: { content } }] }) {
        const [fact] = await kernel.memory.asOf({ subject: content });
        kernel.memory.set({ predicate: "length", value: String(fact.value).length });
      },
    });`,
};

Deno.test("provenance and erasure span hosts and their standbys, and outlast a restore", async () => {
  await using nats = await testNats();
  await using one = await testNode({ nats });
  await using two = await testNode({ nats });
  await eventually(async () => {
    const { shards } = await one.api.call("readCluster", {});
    assert(shards.every(({ standbys }) => standbys.length > 0) && new Set(shards.map(({ owner }) => owner)).size === 2);
  });
  await one.deploy("copier", copier);
  const [root, other] = await Promise.all(
    ["far-flung", "restored-only"].map(async (value, i) =>
      (await one.ledger.set({ subject: `s${i}`, predicate: "p", value })).fact.factId
    ),
  );
  for (const [body, content] of [["a", "s0"], ["b", "a"], ["c", "b"], ["d", "c"], ["e", "s1"]]) {
    await two.client.publish({ body, channel: "/copy", content }, { wait: true });
  }
  const reached = async ({ ledger }: typeof one) => (await ledger.blast(root)).facts.map(({ subject }) => subject);
  assertEquals(await reached(two), ["a", "b", "c", "d"]);

  const holding = () => [one, two].map(({ dataDir }) => filesHolding(dataDir, "far-flung").length > 0);
  await eventually(() => assertEquals(holding(), [true, true]));
  const { statement } = await two.ledger.forget({ factId: root, reason: "r" });
  await eventually(() => assertEquals(holding(), [false, false]));

  using folder = scratch();
  const [file, dataDir] = [folder.file("store.backup"), folder.file("data")];
  assertEquals((await ganglion(["backup", file, "--nats", nats.url])).code, 0);
  assertEquals((await ganglion(["restore", file, "--data", dataDir, "--partitions", "3"])).code, 0);
  await using restored = await testNode({ dataDir, partitions: 3 });
  assertEquals([await reached(restored), filesHolding(dataDir, "far-flung")], [["a", "b", "c", "d"], []]);
  assertEquals((await restored.ledger.forget({ factId: other, reason: "r" })).statement.publicKey, statement.publicKey);
  assertEquals(filesHolding(dataDir, "restored-only"), []);
});
