import { createHash } from "node:crypto";
import { findServerBinary } from "../../../streams/server/mod.ts";
import { findOnPath } from "../../../streams/server/program.ts";
import { releaseVersion } from "../../../streams/server/release.ts";
import { assert, assertEquals, assertMatch, assertStringIncludes } from "../../assert.ts";
import { scratch } from "../../support/scratch.ts";
import { failureOf, runScript, shell, writeProgram } from "./fixtures.ts";

const build = `nats-server-v${releaseVersion}-linux-amd64`;
const serverOfVersion = (path: string, version: string) => writeProgram(path, `echo "nats-server: v${version}"`);
const namesIn = (folder: string) => Array.from(Deno.readDirSync(folder), ({ name }) => name).sort();

/** A machine with tar but no package manager, and a mirror of the makers' release on loopback. */
async function machine() {
  const folder = scratch();
  Deno.mkdirSync(folder.file("bin"));
  for (const tool of ["tar", "gzip"]) {
    const [path] = await findOnPath(tool, Deno.env.toObject());
    assert(path !== undefined, `${tool} is not on PATH`);
    Deno.symlinkSync(path, folder.file(`bin/${tool}`));
  }
  serverOfVersion(folder.file(`${build}/nats-server`), releaseVersion);
  shell('cd "$1"; tar -czf release.tar.gz "$2"', folder.path, build);
  const archive = Deno.readFileSync(folder.file("release.tar.gz"));
  const published = new Map<string, BodyInit>([
    [`${build}.tar.gz`, archive],
    [
      "SHA256SUMS",
      `${"0".repeat(64)}  other.zip\n${createHash("sha256").update(archive).digest("hex")}  ${build}.tar.gz\n`,
    ],
  ]);
  const mirror = { published, requests: [] as string[], opens: Promise.resolve<unknown>(null) };
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    const name = new URL(request.url).pathname.replace(`/v${releaseVersion}/`, "");
    mirror.requests.push(name);
    await mirror.opens;
    return new Response(published.get(name), { status: published.has(name) ? 200 : 404 });
  });
  const reported: string[] = [];
  const options = {
    env: { PATH: `${folder.file("bin")}:${folder.file("more")}`, XDG_CACHE_HOME: folder.file("my cache") },
    platform: { os: "linux", arch: "x86_64" },
    releaseUrl: `http://127.0.0.1:${server.addr.port}`,
    report: (line: string) => reported.push(line),
  };
  return {
    file: folder.file,
    cache: folder.file("my cache/ganglion"),
    cached: folder.file("my cache/ganglion/nats-server"),
    mirror,
    reported,
    options,
    find: (env: Record<string, string> = {}) => findServerBinary({ ...options, env: { ...options.env, ...env } }),
    async [Symbol.asyncDispose]() {
      await server.shutdown();
      folder[Symbol.dispose]();
    },
  };
}

Deno.test("NATS_SERVER_BIN comes before PATH, and PATH before the cache", async () => {
  await using here = await machine();
  serverOfVersion(here.cached, "2.11.0");
  assertEquals(await here.find(), here.cached);
  const onPath = serverOfVersion(here.file("bin/nats-server"), "2.10.23");
  assertEquals(await here.find(), onPath);
  const named = await findServerBinary();
  assertEquals(await here.find({ NATS_SERVER_BIN: named }), named);
  assertEquals(here.reported, []);
});

Deno.test("an unfit NATS_SERVER_BIN is refused, even with a good server on PATH", async () => {
  await using here = await machine();
  serverOfVersion(here.file("bin/nats-server"), "2.11.0");
  const flaws: [string, string][] = [
    [here.file("missing"), "does not exist"],
    [here.file("bin"), "is not a file"],
    [here.file("release.tar.gz"), "is not a working nats-server: release.tar.gz does not run (permission denied)"],
    [writeProgram(here.file("other"), "echo other 3.0.0"), "is not a nats-server"],
    [serverOfVersion(here.file("old"), "2.9.10"), "is version 2.9.10, older than 2.10.23"],
  ];
  for (const [path, flaw] of flaws) {
    const message = await failureOf(() => here.find({ NATS_SERVER_BIN: path }));
    assertStringIncludes(message, `Cannot use NATS_SERVER_BIN: ${path} ${flaw}. `);
  }
});

Deno.test("an old server on PATH is passed over", async () => {
  await using here = await machine();
  serverOfVersion(here.file("bin/nats-server"), "2.9.10");
  const newer = serverOfVersion(here.file("more/nats-server"), "2.10.27");
  assertEquals(await here.find(), newer);
});

Deno.test("without a package source, the makers' release replaces a damaged cache", async () => {
  await using here = await machine();
  writeProgram(here.cached, "exit 1");
  Deno.mkdirSync(`${here.cached}.staging/left-by-a-crash`, { recursive: true });
  assertEquals(await here.find(), here.cached);
  assertEquals(await here.find(), here.cached);
  assertEquals(here.mirror.requests, ["SHA256SUMS", `${build}.tar.gz`]);
  assertEquals(here.reported.at(-1), `Fetching nats-server from the makers' release into ${here.cache}`);
  assertEquals(namesIn(here.cache), ["nats-server", "nats-server.lock"]);
});

Deno.test("a release that fails its checksum, or has none, is never installed", async () => {
  await using here = await machine();
  here.mirror.published.set(`${build}.tar.gz`, "something else");
  assertStringIncludes(await failureOf(here.find), `${build}.tar.gz does not match its published checksum`);
  here.mirror.published.set("SHA256SUMS", "");
  assertStringIncludes(await failureOf(here.find), `SHA256SUMS lists no ${build}`);
  assertEquals(namesIn(here.cache), ["nats-server.lock"]);
});

Deno.test("on macOS the server comes out of Homebrew's bottle", async () => {
  await using here = await machine();
  writeProgram(
    here.file("bin/brew"),
    `case $1 in fetch) ;; --cache) echo "${here.file("release.tar.gz")}";; *) exit 1; esac`,
  );
  assertEquals(await findServerBinary({ ...here.options, platform: { os: "darwin", arch: "aarch64" } }), here.cached);
  assertEquals(here.mirror.requests, []);
});

Deno.test("when every source fails, one line gives each cause and how to install it", async () => {
  await using here = await machine();
  serverOfVersion(here.file("bin/nats-server"), "2.9.10");
  here.mirror.published.clear();
  assertMatch(
    await failureOf(here.find),
    /is version 2\.9\.10.*; Debian's packages: apt-get is not on PATH; .*\(status 404\)\. Install nats-server 2\.10\.23/,
  );
  assertStringIncludes(
    await failureOf(() => here.find({ XDG_CACHE_HOME: here.file("release.tar.gz") })),
    "not writable",
  );
  assertStringIncludes(await failureOf(() => here.find({ XDG_CACHE_HOME: "" })), "neither HOME nor XDG_CACHE_HOME");
});

Deno.test("processes that meet an empty cache together download once", async () => {
  await using here = await machine();
  await using first = runScript("finding_node.ts", JSON.stringify(here.options));
  await using second = runScript("finding_node.ts", JSON.stringify(here.options));
  here.mirror.opens = Promise.all([first.nextLine(), second.nextLine()]);
  const found = await Promise.all([here.find(), here.find(), first.nextLine(), second.nextLine()]);
  assertEquals(found, Array(4).fill(here.cached));
  assertEquals(here.mirror.requests, ["SHA256SUMS", `${build}.tar.gz`]);
});
