import {
  findPrivateServer,
  findServerBinary,
  type ServerAddress,
  startPrivateServer,
} from "../../../streams/server/mod.ts";
import { assert, assertEquals, assertStringIncludes } from "../../assert.ts";
import { eventually } from "../../support/eventually.ts";
import { scratch } from "../../support/scratch.ts";
import { append, failureOf, isRunning, runScript, shell, untilGone } from "./fixtures.ts";

async function holdingNode(dataDir: string) {
  const node = runScript("holding_node.ts", dataDir);
  const server: ServerAddress & { pid: number } = JSON.parse(await node.nextLine());
  return { ...node, server };
}

Deno.test("a node holds its folder against other processes, and its server dies with it", async () => {
  using folder = scratch();
  await using node = await holdingNode(folder.path);
  const message = await failureOf(() => startPrivateServer({ dataDir: folder.path }));
  assertStringIncludes(message, `another node (pid ${node.child.pid}) holds it`);
  assertEquals((await findPrivateServer(folder.path))?.password, node.server.password);

  node.child.kill("SIGKILL");
  await node.child.status;
  assertEquals(await findPrivateServer(folder.path), null);
  await untilGone(node.server.pid);
});

Deno.test("a restart straight after kill -9 has the store to itself", async () => {
  using folder = scratch();
  await using node = await holdingNode(folder.path);
  await append(node.server);
  node.child.kill("SIGKILL");
  await using server = await startPrivateServer({ dataDir: folder.path });
  assert(!isRunning(node.server.pid));
  assertEquals(await append(server), 2);
});

Deno.test("Ctrl-C leaves the server up until its node stops it", async () => {
  using folder = scratch();
  await using node = await holdingNode(folder.path);
  Deno.kill(-node.child.pid, "SIGINT");
  assertEquals([await node.nextLine(), await node.nextLine()], ["stored 1", "stopped"]);
});

Deno.test("an orphan that has lost its watchdog is ended by the next node", async () => {
  using folder = scratch();
  const config = `listen: "127.0.0.1:-1"\njetstream { store_dir: "${folder.file("nats")}" }`;
  const args = ["--config", Deno.realPathSync(folder.write("nats/server.conf", config))];
  await using orphan = new Deno.Command(await findServerBinary(), { args, stderr: "null" }).spawn();
  folder.write("nats/server.json", JSON.stringify({ pid: orphan.pid }));
  await eventually(() => Deno.stat(folder.file("nats/jetstream")));

  await using server = await startPrivateServer({ dataDir: folder.path });
  assert(!isRunning(orphan.pid));
  assertEquals(await append(server), 1);
});

Deno.test("a recorded pid that now belongs to another program is left alone", async () => {
  await using stranger = new Deno.Command("sleep", { args: ["600"] }).spawn();
  using folder = scratch({ "nats/server.json": JSON.stringify({ pid: stranger.pid }) });
  await using _server = await startPrivateServer({ dataDir: folder.path });
  assert(isRunning(stranger.pid));
});

Deno.test("starting on a copy of a live folder leaves the original's server alone", async () => {
  using folder = scratch();
  await using original = await startPrivateServer({ dataDir: folder.file("original") });
  shell('cp -R "$1" "$2"', folder.file("original"), folder.file("copy"));
  assertEquals(await findPrivateServer(folder.file("copy")), null);
  await using copy = await startPrivateServer({ dataDir: folder.file("copy") });
  assertEquals([await append(original), await append(copy)], [1, 1]);
});

Deno.test("a record damaged by a power cut does not stop a start", async () => {
  using folder = scratch({ "nats/server.json": '{"pid":' });
  await using server = await startPrivateServer({ dataDir: folder.path });
  assertEquals(await append(server), 1);
});
