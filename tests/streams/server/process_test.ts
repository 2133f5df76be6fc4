import { existsSync } from "node:fs";
import { findServerBinary, launchServer } from "../../../streams/server/mod.ts";
import { assert, assertEquals, assertMatch, assertRejects, assertStringIncludes } from "../../assert.ts";
import { scratch } from "../../support/scratch.ts";
import { append, failureOf, isRunning, writeProgram } from "./fixtures.ts";

const binary = await findServerBinary();

function configIn(folder: ReturnType<typeof scratch>, port = -1): string {
  return folder.write(
    "server.conf",
    `host: "127.0.0.1"\nport: ${port}\njetstream { store_dir: "${folder.file("store")}" }`,
  );
}

Deno.test("a launched server stores at once, and is gone once stopped", async () => {
  using folder = scratch();
  await using server = await launchServer({ binary, configFile: configIn(folder) });
  assertEquals(await append({ url: `127.0.0.1:${server.port}` }), 1);
  await Promise.all([server.stop(), server.stop()]);
  assertEquals(await server.exited, "stopped");
  assert(!isRunning(server.pid));
});

Deno.test("the pid is the server's own, and killing it frees its port and store", async () => {
  using folder = scratch();
  const log: string[] = [];
  await using first = await launchServer({ binary, configFile: configIn(folder), onLog: (line) => log.push(line) });
  assertStringIncludes(log.join("\n"), `[${first.pid}] `);
  await append({ url: `127.0.0.1:${first.port}` });
  Deno.kill(first.pid, "SIGKILL");
  assertEquals(await first.exited, "killed by SIGKILL");
  await using second = await launchServer({ binary, configFile: configIn(folder, first.port) });
  assertEquals(await append({ url: `127.0.0.1:${second.port}` }), 2);
});

Deno.test("a failed start gives the server's own reason", async () => {
  using folder = scratch({ "broken.conf": "colour: blue" });
  const start = (configFile: string) => failureOf(() => launchServer({ binary, configFile }));
  using busy = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  assertMatch(await start(configIn(folder, busy.addr.port)), new RegExp(`${busy.addr.port}.*address already in use`));
  assertStringIncludes(await start(folder.file("broken.conf")), 'unknown field "colour"');
  assertStringIncludes(await start(folder.file("missing.conf")), "no such file");
  const missing = folder.file("missing");
  assertStringIncludes(await failureOf(() => launchServer({ binary: missing, configFile: configIn(folder) })), missing);
});

Deno.test("a server that never gets ready is ended", async () => {
  using folder = scratch();
  let pid = 0;
  const message = await failureOf(() =>
    launchServer({
      binary: writeProgram(folder.file("silent"), "exec sleep 600"),
      configFile: configIn(folder),
      startMsMax: 50,
      beforeStart: (given) => Promise.resolve(void (pid = given)),
    })
  );
  assertStringIncludes(message, "not ready within 0.05 s");
  assert(!isRunning(pid));
});

Deno.test("a server whose pid could not be recorded never touches its store", async () => {
  using folder = scratch();
  const beforeStart = () => Promise.reject(new Error("disk full"));
  await assertRejects(() => launchServer({ binary, configFile: configIn(folder), beforeStart }), Error, "disk full");
  assert(!existsSync(folder.file("store")));
});
