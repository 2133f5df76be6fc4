import { assert, assertEquals, assertMatch } from "../../assert.ts";
import { ganglion } from "../../support/command.ts";
import { eventually } from "../../support/eventually.ts";
import { testNode } from "../../support/node.ts";
import { scratch } from "../../support/scratch.ts";
import { deployPlain, echo, everyText, instanceOn, loopbackService, onStart, t0 } from "./rig.ts";

const adder = `export default defineSystem({
  reads: ["stimuli"],
  writes: ["sum"],
  async run({ stimuli }) {
    const reading = stimuli[0]!.data.values[0]!;
    const sum = (ecs.get("all", "sum") ?? 0) + reading;
    ecs.set({ id: "all", components: { sum } });
    const count = await kernel.store.update("count", (count) => (count ?? 0) + 1);
    kernel.memory.assert({ predicate: "read", value: reading });
    kernel.output("command", { value: [count, sum] });
    if (reading === -1) throw new RangeError("a bad reading");
    while (reading === -2);
    for (const hoard = []; reading === -3;) hoard.push(new Array(1e6).fill(0.5));
  },
});
declare global {
  interface CognetStoreSchema { count: number }
}`;

Deno.test("failing ticks", async (t) => {
  await using service = loopbackService((input: string) => input === "bad" ? new Response("", { status: 400 }) : input);
  const quick = { tickMs: 200 };
  await using node = await testNode({
    config: {
      services: { echo: { kind: "http", url: service.url } },
      cognets: { stuck: quick, asking: quick, buffers: { memoryMiB: 256 } },
    },
  });

  await t.step("a throw, an endless loop and a hoard in one batch are parked, and nobody else notices", async () => {
    await node.deploy("adder", { "main.ts": adder }, "adder*");
    const bodies = Array.from({ length: 8 }, (_, i) => instanceOn(node, "adder", `adder-${i}`));
    for (const body of bodies) await body.record();
    const faults = new Map([[50, -1], [100, -2], [150, -3]]);
    const readings = Array.from({ length: 200 }, (_, i) => i);
    await node.client.publish(
      readings.flatMap((i) =>
        bodies.map(({ id: { body } }, b) => (
          { body, channel: "/n", time: t0 + i, values: [b === 3 ? faults.get(i) ?? i : i] }
        ))
      ),
      { wait: true },
    );

    for (const [b, instance] of bodies.entries()) {
      const good = readings.filter((i) => b !== 3 || !faults.has(i));
      let sum = 0;
      assertEquals(await instance.said(), good.map((reading, i) => [i + 1, sum += reading]));
      assertEquals(await instance.world(), { all: { sum } });
      const facts = await node.ledger.asOf({ subject: instance.id.body });
      assertEquals(facts.map(({ value }) => Number(value)).sort((a, b) => a - b), good);
    }
    const parked = await node.api.all("listParked", {});
    assertEquals(
      parked.map(({ body, time }) => [body, Date.parse(time) - t0]),
      [50, 100, 150].map((i) => ["adder-3", i]),
    );
    assertEquals(parked[0]?.reason, "RangeError: a bad reading (at main.ts:11:31), in the system main");
    assertEquals(parked[1]?.reason, "Timed out: it ran for more than 1000 ms, as in an endless loop");
    assertMatch(parked[2]?.reason ?? "", /^Out of memory: /);
    assertEquals((await node.http("GET", "/readyz")).status, 200);
    assertEquals((await bodies[3]!.assertReplays()).parked, 3);
    await bodies[4]!.assertReplays();
  });

  await t.step("parked ticks are listed, retried on new code, and discarded", async () => {
    const run = (...args: string[]) => ganglion(["parked", ...args, "--cognet", "picky", "--url", node.url]);
    await deployPlain(node, "picky", everyText(`if (content !== "a") throw new Error("no " + content); say(content)`));
    const picky = instanceOn(node, "picky");
    await picky.record();
    await picky.tell("b", "c", "a");
    assertMatch((await run()).stdout, /^ID .*\n\S+ +picky +picky +2026-01-01T00:00:00.000Z +Error: no b .*\n.*no c/);

    await deployPlain(node, "picky", everyText(`if (content === "c") throw new Error("never c"); say(content)`));
    const retried = await run("retry", "--all");
    assertEquals([retried.code, retried.stdout], [1, "Retried 2 ticks, and 1 failed again.\n"]);
    assertEquals(await picky.said(), ["a", "b"]);
    const [{ id } = { id: "" }] = await picky.parked();
    assertEquals((await run("discard", id)).stdout, "Discarded 1 tick.\n");
    assertEquals(await picky.parked(), []);
    assertEquals((await node.http("POST", "/v1/parked/retry", { id })).status, 404);
    await picky.assertReplays();
  });

  await t.step("every other way for a tick to go wrong has its reason", async () => {
    const ways = {
      dangling: `void Promise.reject(new Error("nobody caught this"))`,
      waiting: `await new Promise(() => {})`,
      large: `say("x".repeat(1e6))`,
      undeclared: `try { ecs.get("e", "secret") } catch {}`,
      nan: `say([NaN])`,
      recursive: `(function dive() { dive() })()`,
      primitive: `throw 7`,
    };
    const cases = Object.entries(ways).map(([way, code]) => `if (content === "${way}") { ${code} }`).join("\n");
    await deployPlain(node, "ways", `${everyText(`${cases}\nsay(content)`)}, ${onStart("kernel.emit(source)")}`);
    const instance = instanceOn(node, "ways");
    await instance.record();
    await instance.tell(...Object.keys(ways));
    await instance.tell("fine");
    assertEquals((await instance.reasons()).map((reason) => reason.replace(/ \(at .*\)|(?<=has )\d+ /, "")), [
      "event: Error: nobody caught this, in the system main",
      "event: Stuck in the system main: it awaits something other than a kernel call of its own",
      "event: Too large: its record has bytes, and the limit is 900000",
      `event: Error: main can't read "secret" without declaring it in reads, in the system main`,
      "event: TypeError: a command's value holds NaN, which JSON can't keep, in the system main",
      "event: RangeError: Maximum call stack size exceeded, in the system main",
      "event: Thrown: 7, in the system main",
    ]);
    assertEquals(await instance.said(), ["fine"]);
    const sources = (await node.api.all("listTelemetry", instance.id)).map(({ type }) => type);
    assertEquals([...new Set(sources)], ["startup", "recover"]);
  });

  await t.step("a fault that earlier ticks left in a module variable isn't parked", async () => {
    await deployPlain(node, "tired", everyText(`if (++ticks > 2) throw new Error(); say(content)`), "let ticks = 0;");
    const tired = instanceOn(node, "tired");
    await tired.record();
    await tired.tell(..."abcde");
    assertEquals([await tired.said(), await tired.parked()], [[..."abcde"], []]);
  });

  await t.step("after session.start has hung, the instance runs without its hooks", async () => {
    await deployPlain(node, "stuck", `${echo}, ${onStart("for (;;);")}`);
    const stuck = instanceOn(node, "stuck");
    await stuck.record();
    await stuck.tell("a", "b");
    assertEquals(await stuck.said(), ["a", "b"]);
    assertEquals(await stuck.reasons(), ["boot: Timed out: it ran for more than 200 ms, as in an endless loop"]);
    await stuck.assertReplays();
  });

  await t.step("an instance that can't boot at all parks its stimuli, and its neighbour runs", async () => {
    await deployPlain(node, "fussy", echo, `if (kernel.body()?.id === "fussy-1") throw "not here";`);
    const [refusing, willing] = [instanceOn(node, "fussy", "fussy-1"), instanceOn(node, "fussy", "fussy-2")];
    for (const instance of [refusing, willing]) {
      await instance.record();
      await instance.tell("a", "b");
    }
    const reason = `Thrown: "not here", in its top level`;
    assertEquals(await refusing.reasons(), [`boot: ${reason}`, `event: ${reason}`, `event: ${reason}`]);
    assertEquals(await willing.said(), ["a", "b"]);
  });

  await t.step("an endless loop that keeps asking the host is ended too", async () => {
    const ask = `await kernel.store.blob({ uri: "none" }).catch(() => {})`;
    await deployPlain(node, "asking", everyText(`while (content === "loop") ${ask}; say(content)`));
    const asking = instanceOn(node, "asking");
    await asking.record();
    await asking.tell("loop", "after");
    assertEquals(await asking.reasons(), ["event: Timed out: it ran for more than 200 ms, as in an endless loop"]);
    assertEquals(await asking.said(), ["after"]);
  });

  await t.step("buffers that pile up over many short ticks cost a reset, and no tick", async () => {
    if (Deno.build.os !== "linux") return;
    await deployPlain(node, "buffers", everyText("say(kept.push(new Uint8Array(8e6).fill(1)))"), "const kept = [];");
    const buffers = instanceOn(node, "buffers");
    await buffers.record();
    await eventually(async () => {
      await buffers.tell("more");
      const counts = await buffers.said();
      assert(counts.length > 1 && counts.at(-1) === 1);
    });
    assertEquals(await buffers.parked(), []);
  });

  await t.step("a timer that throws on a recorded body is parked, and the reading behind it runs", async () => {
    await deployPlain(node, "ticking", `${echo}, ${onStart(`kernel.clock.every(2000, () => { throw "tock" })`)}`);
    const ticking = instanceOn(node, "ticking");
    await ticking.record();
    await ticking.tell(..."abcde");
    assertEquals(await ticking.said(), [..."abcde"]);
    assertEquals((await ticking.parked()).map(({ cause, time }) => [cause, Date.parse(time) - t0]), [
      ["timer", 2_000],
      ["timer", 4_000],
    ]);
    await ticking.assertReplays();
  });

  for (
    const [name, failing] of Object.entries({
      timer: `kernel.clock.after(0, () => { throw "again" })`,
      result: `kernel.clock.every(1e9, () => {}); await services.echo.call("bad")`,
    })
  ) {
    await t.step(`a ${name} that fails after every boot on a live body is given a rest`, async () => {
      await deployPlain(node, name, `main: { uses: ["echo"] }, ${onStart(failing)}`);
      await node.client.declare({ id: name, senses: [] });
      const [first, second] = await eventually(async () => {
        const parked = await instanceOn(node, name).parked();
        assert(parked.length >= 2);
        return parked;
      });
      assertEquals([first?.cause, second?.cause], [name, name]);
      assert(Date.parse(second?.time ?? "") - Date.parse(first?.time ?? "") >= 1_000);
      await node.api.call("undeployCognet", { name });
    });
  }

  await t.step("a slow run or a backlog that fails is skipped, and its system goes on", async () => {
    const run = `if (content === "worse") throw "worse"; say(await services.echo.call(content))`;
    await deployPlain(node, "slow", `main: { uses: ["echo"] }, systems: { ${everyText(run)} }`);
    const slow = instanceOn(node, "slow");
    await slow.tell("bad", "worse");
    await eventually(async () => assertEquals((await slow.parked()).length, 2));
    await slow.tell("good");
    await eventually(async () => assertEquals(await slow.said(), ["good"]));
    assertEquals((await slow.reasons()).map((reason) => reason.replace(/ \(at .*\)/, "")), [
      "result: Error: the service echo answered 400, in the system main",
      `backlog: Thrown: "worse", in the system main`,
    ]);
    await slow.assertReplays();
  });
});

Deno.test("a cognet whose sandbox won't start parks its stimuli, and the shard's others run", async () => {
  using folder = scratch();
  const setting = { dataDir: folder.path, partitions: 1 };
  {
    await using node = await testNode(setting);
    await deployPlain(node, "large", echo, "const table = new Array(2e7).fill(0.5); globalThis.table = table;", "*");
    await deployPlain(node, "small", echo, "", "*");
  }
  {
    await using node = await testNode({ ...setting, config: { cognets: { large: { memoryMiB: 64 } } } });
    const [large, small] = [instanceOn(node, "large", "room"), instanceOn(node, "small", "room")];
    await small.record();
    await small.tell("a", "b");
    assertEquals(await small.said(), ["a", "b"]);
    const reason = "No sandbox would start: Out of memory: the cognet's process went past its limit of 64 MiB";
    assertEquals(await large.reasons(), [`event: ${reason}`, `event: ${reason}`]);
  }
  await using node = await testNode(setting);
  const large = instanceOn(node, "large", "room");
  for (const { id } of await large.parked()) await node.api.call("retryParked", { id });
  assertEquals([await large.said(), await large.parked()], [["a", "b"], []]);
});
