import { ownAddressFor } from "../../../../gateway/cli/mcp/shared_node.ts";
import { isFolderLocked } from "../../../../streams/server/folder_lock.ts";
import { assert, assertEquals, assertMatch } from "../../../assert.ts";
import { spawnNode } from "../../../support/command.ts";
import { scratch } from "../../../support/scratch.ts";
import { overStdio } from "../../serve/mcp/clients.ts";

function freeUrl() {
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  return `http://127.0.0.1:${listener.addr.port}`;
}

Deno.test("two stdio clients that start with no node lose no write, also when its owner is killed", async () => {
  using folder = scratch();
  const data = folder.file("data");
  const flags = ["--url", freeUrl(), "--data", data];
  const clients = await Promise.all([overStdio(flags), overStdio(flags)]);
  const acknowledged: string[] = [];
  const write = async ({ call }: typeof clients[0], value: string) =>
    acknowledged.push((await call("memory_write", { subject: value.slice(-1), predicate: "p", value })).factId);
  const hundred = Array.from({ length: 100 }, (_, i) => i);
  try {
    await Promise.all(clients.flatMap((client, k) => hundred.map((i) => write(client, `${k}-${i}`))));
    const [owner, heir] = clients.toSorted((a) => a.printed.stderr.includes("Started a node") ? -1 : 1);
    assert(owner && heir);
    assertMatch(owner.printed.stderr, /Started a node/);
    assertEquals(heir.printed.stderr, "");

    await Promise.all(
      hundred.slice(0, 10).map(async (lane) => {
        for (let i = 0; i < 10; i++) if (await write(heir, `2-${lane}${i}`) === 230) Deno.kill(owner.pid, "SIGKILL");
      }),
    );
    assertMatch(heir.printed.stderr, /Started a node/);
    assertEquals(clients.flatMap(({ faults }) => faults), []);
  } finally {
    await Promise.all(clients.map(({ client }) => client.close()));
  }
  assertEquals(await isFolderLocked(data), false);

  await using node = await spawnNode(data, [], { env: { GANGLION_STATE_CHAIN: "off" } });
  const stored = (await node.ledger.asOf()).map(({ factId }) => factId);
  assertEquals([stored.length, stored.toSorted()], [300, acknowledged.toSorted()]);

  const message = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "state_chain" } };
  assertEquals((await node.http("POST", "/mcp", message)).body.result.structuredContent.error, "disabled");
  await node.kill("SIGTERM");
});

Deno.test("a node that can't start is a tool's error, and the handshake doesn't need one", async () => {
  using folder = scratch({ file: "" });
  await using agent = await overStdio(["--url", freeUrl(), "--data", folder.file("file")]);
  assertEquals((await agent.client.listTools()).tools.length, 16);
  assertMatch((await agent.refused("recall")).detail, /data folder .* it is a file/);
});

Deno.test("a node is started only for a plain loopback URL", () => {
  assertEquals(ownAddressFor("localhost:7411"), { hostname: "127.0.0.1", port: 7411 });
  assertEquals(ownAddressFor("http://[::1]:8000/"), { hostname: "::1", port: 8000 });
  const others = [
    "http://memory.example:7411",
    "0.0.0.0:7411",
    "127.0.0.1.example",
    "https://localhost",
    "localhost/a",
  ];
  assertEquals(others.filter(ownAddressFor), []);
});
