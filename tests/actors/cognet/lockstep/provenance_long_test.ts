import { within } from "../../../../streams/base/condition.ts";
import { assertEquals } from "../../../assert.ts";
import { eventually } from "../../../support/eventually.ts";
import { doors, testNode } from "../../../support/node.ts";
import { deployPlain, instanceOn, loopbackService, summing, t0, watching } from "../rig.ts";
import { roomParts } from "./building.ts";

Deno.test("trust, why, blast and a cascade follow a change and then a message through a run", async () => {
  await using server = await testNode();
  const node = doors(
    server.url,
    (await server.api.call("createToken", { actor: "admin", rights: ["admin", "attest"] })).token,
  );
  const agent = doors(server.url, (await node.api.call("createToken", { actor: "agent", rights: ["write"] })).token);
  const code = `for (const { data: { channel, content, value } } of stimuli) {
    if (channel === "/in") kernel.memory.set({ predicate: "power", value: content });
    if (channel === "/sum") kernel.memory.set({ predicate: "told", value });
  }
  for (const { value } of changes) {
    kernel.memory.set({ predicate: "sum", value });
    kernel.send("desk", { channel: "/sum", value });
  }`;
  for (const id of ["floor", "floor/room", "desk"]) await node.client.declare({ id, clock: "recorded", senses: [] });
  await deployPlain(node, "layer", watching([{ subjects: "{body}/*" }], code), "", "*");
  await node.client.publish({ body: "floor/room", channel: "/in", content: "sound", time: t0 });
  const believed = async () =>
    (await node.ledger.asOf({})).map(({ subject, value, trust }) => `${subject} ${value} ${trust}`);
  const sound = ["desk sound attested", "floor sound attested", "floor/room sound attested"];
  assertEquals(await believed(), sound);

  const poison = { subject: "floor/room", predicate: "power", value: "poison", validFrom: t0 + 1 };
  const { factId } = (await agent.api.call("setFact", poison)).fact;
  await node.client.publish({ body: "floor/room", channel: "/other", content: "", time: t0 + 2 });
  assertEquals(await believed(), ["desk poison claimed", "floor poison claimed", "floor/room poison claimed"]);
  const { facts } = await node.api.call("blastRadius", { factId });
  assertEquals(facts.map(({ subject }) => subject).sort(), ["desk", "floor"]);
  for (const fact of facts) {
    const why = await node.api.call("whyFact", { factId: fact.factId });
    assertEquals(why.facts.filter((each) => each.factId === factId).length, 1);
  }

  await node.api.call("retractFact", { factId, reason: "poison", cascade: "possible" });
  await eventually(async () => {
    const told = (await node.ledger.events({ subject: "desk" })).map((event) =>
      "fact" in event ? event.fact.value : event.kind
    );
    assertEquals(told, ["sound", "poison", "retract", "sound"]);
  });
  assertEquals(await believed(), sound);
});

Deno.test("a cascade takes back a write that a run still holds, because its step isn't over", async () => {
  const gate = Promise.withResolvers<void>();
  await using service = loopbackService(() => gate.promise.then(() => 0));
  await using node = await testNode({ config: { services: { gate: { kind: "http", url: service.url } } } });
  for (const id of ["floor", "floor/room", "slow"]) await node.client.declare({ id, clock: "recorded", senses: [] });
  const rooms = [{ subjects: "floor/*" }];
  await deployPlain(node, "room", roomParts, "", "floor/room");
  await deployPlain(node, "floor", watching(rooms, summing("sum")), "", "floor");
  await deployPlain(node, "slow", watching(rooms, "await services.gate.call(0)").replace("{", '{ uses: ["gate"],'));
  const run = node.client.publish({ body: "floor/room", channel: "/power", values: [9_999], time: t0 });
  await eventually(async () =>
    assertEquals([await instanceOn(node, "floor").said(), service.requests], [[9_999], [0]])
  );

  const [{ factId }] = await node.ledger.asOf({ subject: "floor/room" });
  const cascade = node.api.call("retractFact", { factId, reason: "poison", cascade: "possible" });
  // That is longer than a cascade waits for ticks.
  await within(6_000, cascade.then(() => {}));
  gate.resolve();
  await Promise.all([run, cascade]);
  await eventually(async () => {
    const events = await node.ledger.events({ subject: "floor" });
    assertEquals(events.map((event) => "fact" in event ? event.fact.value : event.kind), [9_999, "retract", 0]);
  });
});
