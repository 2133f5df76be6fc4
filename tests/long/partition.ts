/**
 * `deno task partition`: three machines, as network namespaces of this test's own, each with a NATS server and a node.
 * One is cut off and joined again. It needs root and iproute2.
 */
import { findServerBinary } from "../../streams/server/mod.ts";
import { assert, assertEquals, assertMatch } from "../assert.ts";
import { projectFile } from "../support/command.ts";
import { eventually } from "../support/eventually.ts";
import { scratch } from "../support/scratch.ts";

const machines = [1, 2, 3];
const namespace = (machine: number | "switch") => `ganglion-${Deno.pid}-${machine}`;
const address = (machine: number) => `10.77.0.${machine}`;
const ganglion = [
  Deno.execPath(),
  "run",
  "-A",
  "--quiet",
  "--config",
  projectFile("deno.json"),
  projectFile("main.ts"),
];

function ip(args: string) {
  const { success, stderr } = new Deno.Command("ip", { args: args.split(" ") }).outputSync();
  assert(success, `ip ${args}: ${new TextDecoder().decode(stderr)}`);
}

const commandOn = (machine: number, args: string[], options: Deno.CommandOptions = {}) =>
  new Deno.Command("ip", { args: ["netns", "exec", namespace(machine), ...args], ...options });

/** Runs a client command on a machine, against that machine's own gateway. */
async function ask(machine: number, ...args: string[]) {
  const { code, stdout, stderr } = await commandOn(machine, [...ganglion, ...args, "--json"]).output();
  const text = new TextDecoder().decode(stdout);
  return { code, answer: text && JSON.parse(text), error: new TextDecoder().decode(stderr) };
}

Deno.test("a machine that is cut off and joined again converges with the others", async () => {
  await using held = new AsyncDisposableStack();
  const folder = held.use(scratch());
  for (const machine of ["switch", ...machines] as const) {
    ip(`netns add ${namespace(machine)}`);
    held.defer(() => ip(`netns delete ${namespace(machine)}`));
  }
  ip(`-n ${namespace("switch")} link add name wires up type bridge`);
  const daemon = (machine: number, args: string[]) => {
    const child = commandOn(machine, args, { stdin: "null", stdout: "null", stderr: "null" }).spawn();
    held.defer(async () => {
      child.kill("SIGKILL");
      await child.status;
    });
  };
  for (const machine of machines) {
    ip(
      `-n ${namespace("switch")} link add port${machine} up master wires type veth peer name eth0 netns ${
        namespace(machine)
      }`,
    );
    for (const step of [`address add ${address(machine)}/24 dev eth0`, "link set eth0 up", "link set lo up"]) {
      ip(`-n ${namespace(machine)} ${step}`);
    }
    const config = folder.write(
      `${machine}.conf`,
      `
      server_name: m${machine}
      listen: ${address(machine)}:4222
      jetstream { store_dir: ${JSON.stringify(folder.file(`nats-${machine}`))}, sync_interval: always }
      cluster { name: test, listen: ${address(machine)}:6222, routes: [${
        machines.map((each) => `"nats://${address(each)}:6222"`)
      }] }
    `,
    );
    daemon(machine, [await findServerBinary(), "--config", config]);
  }
  for (const machine of machines) {
    const nats = machines.map((each) => `nats://${address(each)}:4222`).join();
    daemon(machine, [
      ...ganglion,
      "up",
      "--data",
      folder.file(`node-${machine}`),
      "--nats",
      nats,
      "--replicas",
      "3",
      "--partitions",
      "3",
    ]);
  }
  const shares = (machine: number, expected: number[]) =>
    eventually(async () => {
      const { answer } = await ask(machine, "status");
      assertEquals([answer.ready, answer.hosts.map(({ shards }: { shards: number }) => shards)], [true, expected]);
    }, 120_000);
  const subjects = ["a", "b", "c", "d", "e", "f"];
  const writeAll = async (machine: number, value: string) => {
    for (const subject of subjects) assertEquals((await ask(machine, "set", subject, "p", value)).code, 0);
  };
  const valuesOn = async (machine: number) =>
    (await ask(machine, "facts")).answer.facts.map(({ value }: { value: string }) => value);

  await shares(1, [2, 2, 2]);
  await writeAll(3, "before");

  // Off the bridge the link stays up, so neither side is told: packets just stop arriving.
  ip(`-n ${namespace("switch")} link set port3 nomaster`);
  await shares(1, [3, 3]);
  await writeAll(1, "during");
  const stranded = await Promise.all(subjects.map((subject) => ask(3, "facts", subject)));
  for (const { code, error } of stranded) assertMatch(`${code} ${error}`, /^1 Cannot /);

  ip(`-n ${namespace("switch")} link set port3 master wires`);
  await shares(3, [2, 2, 2]);
  assertEquals(await valuesOn(3), Array(6).fill("during"));
  await writeAll(3, "after");
  for (const machine of machines) {
    assertEquals(await valuesOn(machine), Array(6).fill("after"));
    assertEquals((await ask(machine, "timeline", "--subjects", "*", "--predicate", "p")).answer.facts.length, 18);
  }
});
