import { assertEquals, assertRejects } from "../../assert.ts";
import { testNode } from "../../support/node.ts";
import { scratch } from "../../support/scratch.ts";
import { deployPlain, instanceOn, loopbackService, t0 } from "./rig.ts";

const onEachTick = (code: string) =>
  `main: { reads: ["stimuli"], writes: ["own"], async run({ stimuli: [{ data: { content } }] }) { ${code} } }`;

Deno.test("what a cognet can't reach", async (t) => {
  await using node = await testNode({ partitions: 1 });
  await using service = loopbackService(() => "reached");
  using folder = scratch({ "private.txt": "private", "module.js": "export default 1" });

  /** What each expression gives inside a tick, or "refused" if it throws. */
  async function attempt(name: string, expressions: string[]) {
    const tries = expressions.map((expression) => `async () => ${expression}`).join(",\n");
    await deployPlain(node, name, onEachTick(`for (const go of [${tries}]) say(await go().catch(() => "refused"))`));
    const instance = instanceOn(node, name);
    await instance.record();
    await instance.tell("go");
    assertEquals(await instance.parked(), []);
    return (await instance.said()).map((result, i) => [expressions[i], result]);
  }

  await t.step("files, sockets, the environment, the real clock and entropy", async () => {
    const file = JSON.stringify(folder.file("private.txt"));
    const expressions = [
      `Deno.readTextFileSync(${file})`,
      `require("node:fs").readFileSync(${file}, "utf8")`,
      `eval("imp" + "ort(" + ${JSON.stringify(JSON.stringify(folder.file("module.js")))} + ")")`,
      `fetch("${service.url}")`,
      `new WebSocket("${service.url}")`,
      `Deno.env.get("PATH")`,
      `process.env.PATH`,
      `Function("return Deno.pid")()`,
      `kernel.output.constructor("return Deno.pid")()`,
      `(async () => {}).constructor("return Deno.pid")()`,
      `performance.now()`,
      `Temporal.Now.instant().epochMilliseconds`,
      `new Intl.DateTimeFormat().format()`,
      `new Date().constructor.now()`,
      `+new (new Date().constructor)()`,
      `new Compartment().evaluate("Date.now()")`,
      `new Compartment().evaluate("Math.random()")`,
      `crypto.randomUUID()`,
      `new WeakRef({})`,
      `new SharedArrayBuffer(8)`,
      `setTimeout(() => {})`,
    ];
    assertEquals(await attempt("outside", expressions), expressions.map((expression) => [expression, "refused"]));
    assertEquals(service.requests, []);
  });

  await t.step("the time is the tick's, in UTC", async () => {
    const expressions = ["Date.now()", "+new Date()", "Date.parse(Date())", "+new Date(2026, 0, 1)"];
    assertEquals(await attempt("time", expressions), expressions.map((expression) => [expression, t0]));
  });

  await t.step("the compiler says so at deploy", async () => {
    const main = (code: string) => ({ "main.ts": `${code}\nexport default defineCognet({});` });
    await assertRejects(
      () => node.deployChecked("x", main("Deno.cwd();")),
      Error,
      "main.ts:1:1: Cannot find name 'Deno'",
    );
    await assertRejects(
      () => node.deployChecked("x", main(`import "node:fs";`)),
      Error,
      `main.ts:1:8: Could not resolve`,
    );
  });

  await t.step("nothing that two instances can both reach can be changed", async () => {
    // Each instance marks every object that it can find, and counts the marks that it finds there first.
    const crawl = `
      const thrownBy = async (go) => { try { await go() } catch (error) { return error } };
      const queue = [
        globalThis, arguments[0], services.any, kernel.body(), kernel.params(), kernel.presence(), kernel.store.get("k"),
        kernel.clock.after(1e9, () => {}), kernel.store.session.get(), await kernel.memory.asOf(), await kernel.run(""),
        new TextEncoder().encode("a"), new TextDecoder(), [].values(), (async function* () {})(),
        await thrownBy(() => structuredClone(() => {})), await thrownBy(() => new TextDecoder("none")),
        await thrownBy(() => new TextDecoder("utf-8", { fatal: true }).decode(Uint8Array.of(255))),
        await thrownBy(() => new TextDecoder().decode(7)), await thrownBy(() => services.any.call(1)),
        await thrownBy(() => kernel.store.blob({})),
      ];
      const marked = [];
      for (const seen = new Set(); queue.length > 0;) {
        const found = queue.pop();
        if (Object(found) !== found || seen.has(found)) continue;
        seen.add(found);
        if (Object.hasOwn(found, "mark")) marked.push(Reflect.ownKeys(found).map(String).join());
        Reflect.defineProperty(found, "mark", { value: true });
        queue.push(Object.getPrototypeOf(found));
        for (const key of Reflect.ownKeys(found)) {
          const { value, get, set } = Reflect.getOwnPropertyDescriptor(found, key);
          queue.push(value, get, set);
        }
      }
      say([marked, ++visits, ecs.get("e", "own"), await kernel.store.get("k")]);
      ecs.set({ id: "e", components: { own: 1 } });
      await kernel.store.set("k", 1);`;
    await deployPlain(node, "crawl", onEachTick(crawl), "let visits = 0;");
    for (const body of ["crawl-1", "crawl-2"]) {
      const instance = instanceOn(node, "crawl", body);
      await instance.record();
      await instance.tell("go");
      assertEquals([await instance.reasons(), await instance.said()], [[], [[[], 1, null, null]]]);
    }
  });

  await t.step("a promise job left behind by a getter doesn't run in another instance's turn", async () => {
    const linger = `async function linger() {
      const home = owner;
      for (let i = 0; i < 1000; i++) try { await 0; if (kernel.body().id !== home) return say("intruder") } catch {}
    }
    let owner;`;
    const ways = `owner = kernel.body().id;
      let reads = 0;
      if (content === "error") throw Object.defineProperty(new Error(), "message", { get: () => (linger(), "x") });
      const late = { toJSON: () => (linger(), "x") };
      if (content === "text") kernel.output("text", { get content() { return reads++ ? late : "x" } });
      if (content === "quiet") say("alone");`;
    await deployPlain(node, "linger", onEachTick(ways), linger);
    const [sly, victim] = [instanceOn(node, "linger", "linger-1"), instanceOn(node, "linger", "linger-2")];
    await Promise.all([sly.record(), victim.record()]);
    for (const [i, content] of ["text", "error"].entries()) {
      const both = [{ body: sly.id.body, content }, { body: victim.id.body, content: "quiet" }];
      await node.client.publish(both.map((each) => ({ ...each, channel: "/in", time: t0 + i })), { wait: true });
    }
    assertEquals(await victim.said(), ["alone", "alone"]);
  });
});
