import { assert, assertEquals } from "../../assert.ts";
import { spawnNode } from "../../support/command.ts";
import { eventually } from "../../support/eventually.ts";
import { scratch } from "../../support/scratch.ts";
import { deployPlain, everyText, instanceOn, loopbackService, onStart } from "./rig.ts";

function procFile(path: string): string {
  try {
    return Deno.readTextFileSync(`/proc/${path}`);
  } catch {
    return "";
  }
}

const isSandbox = (pid: number) => procFile(`${pid}/cmdline`).includes("sandbox/main.ts");

const sandboxesOf = (parent: number) =>
  Array.from(Deno.readDirSync(`/proc/${parent}/task`))
    .flatMap(({ name }) => procFile(`${parent}/task/${name}/children`).split(" ").filter(Boolean).map(Number))
    .filter(isSandbox);

Deno.test("sandbox processes", { ignore: Deno.build.os !== "linux" }, async (t) => {
  let gate = Promise.withResolvers<void>();
  await using service = loopbackService(async (input: string) => (await gate.promise, input));
  const config = { services: { gate: { kind: "http", url: service.url } }, cognets: { loop: { tickMs: 600_000 } } };
  using folder = scratch({ "config.json": JSON.stringify(config) });
  await using node = await spawnNode(folder.file("data"), ["--config", folder.file("config.json")]);
  const system = everyText(`say(content === "hold" ? await services.gate.call(content) : content)`);
  const start = onStart("kernel.emit(source); kernel.clock.every(1e12, () => {})");
  await deployPlain(node, "gated", `main: { uses: ["gate"] }, systems: { ${system} }, ${start}`);

  for (const clock of ["recorded", "live"] as const) {
    await t.step(`one that is killed while a ${clock} body waits for a service loses nothing`, async () => {
      const instance = instanceOn(node, "gated", `gated-${clock}`);
      await node.client.declare({ id: instance.id.body, clock, senses: [] });
      gate = Promise.withResolvers();
      service.requests.length = 0;
      const told = instance.tell("a", "hold", "b");
      await eventually(() => assertEquals(service.requests, ["hold"]));
      const [sandbox = 0, ...others] = sandboxesOf(node.pid);
      assertEquals([sandbox > 0, others], [true, []]);
      Deno.kill(sandbox, "SIGKILL");
      await eventually(() => assert(!isSandbox(sandbox)));
      if (clock === "live") await eventually(() => assertEquals(service.requests, ["hold", "hold"]));
      gate.resolve();
      await told;
      await eventually(async () => assertEquals(await instance.said(), ["a", "hold", "b"]));
      assertEquals(await instance.parked(), []);
      await instance.assertReplays();
    });
  }

  await t.step("none outlives a node that is killed, not even in an endless loop", async () => {
    await deployPlain(
      node,
      "loop",
      `main: { uses: ["gate"] }, systems: { ${
        everyText(`
      await services.gate.call(content);
      for (;;);`)
      } }`,
    );
    const loop = instanceOn(node, "loop");
    await loop.record();
    await node.client.publish({ body: "loop", channel: "/in", content: "spin" });
    const sandboxes = await eventually(() => {
      const sandboxes = sandboxesOf(node.pid);
      assert(service.requests.includes("spin") && sandboxes.some((pid) => procFile(`${pid}/stat`).includes(") R ")));
      return sandboxes;
    });
    assertEquals(sandboxes.length, 2);
    await node.kill("SIGKILL");
    await eventually(() => assertEquals(sandboxes.filter(isSandbox), []));
  });
});
