import { assert, assertEquals, assertMatch } from "../assert.ts";
import { ganglion, projectFile, spawnGanglion, spawnNode } from "../support/command.ts";
import { eventually } from "../support/eventually.ts";
import { bundleOf, type doors, testNode } from "../support/node.ts";
import { needsRecordings, recording } from "../support/recordings.ts";
import { scratch } from "../support/scratch.ts";

const occupancy = projectFile("sim/cognets/occupancy");

Deno.test("the ledger agrees with a real office's labels in 2,608 of 2,665 rows", needsRecordings, async () => {
  await using node = await testNode();
  const file = recording("occupancy/datatest.txt");
  const env = { GANGLION_URL: node.url };
  assertEquals((await ganglion(["deploy", occupancy], { env })).code, 0);
  const fed = await ganglion(["feed", file, "--profile", "Light=illuminance"], { env });
  assertEquals(fed.stdout, "Fed 15,990 stimuli from 2,665 rows to the body datatest.\n");

  const rows = (await Deno.readTextFile(file)).trim().split(/\r?\n/).slice(1).map((line) => line.split(","));
  let agreed = 0;
  for (const row of rows) {
    const validAt = `${JSON.parse(row[1]).replace(" ", "T")}Z`;
    const [fact] = await node.ledger.asOf({ subject: "datatest", predicate: "occupied", validAt });
    if (fact?.value === (row[7] === "1")) agreed++;
  }
  assertEquals([agreed, rows.length], [2_608, 2_665]);
});

/** A lamp that changes every seventh minute, so that a lost or a doubled row would show in the ledger. */
const flickering = ["time,Lamp,Heat"].concat(
  Array.from(
    { length: 3_000 },
    (_, i) => `${new Date(Date.UTC(2026, 0, 1, 0, i)).toISOString()},${i % 14 < 7 ? 500 : 5},${i}`,
  ),
).join("\n");

async function answersOf({ api, ledger }: ReturnType<typeof doors>) {
  const timeline = await ledger.timeline({ subject: "hall", predicate: "occupied" });
  const stimuli = await api.all("listStimuli", { body: "hall", limit: 10_000 });
  return {
    timeline: timeline.map(({ value, validFrom, validTo }) => [value, validFrom, validTo]),
    events: (await ledger.events()).length,
    stimuli: stimuli.map(({ time, channel, values, late }) => [time, channel, values, late]),
    world: await api.call("readWorld", { cognet: "occupancy", body: "hall" }),
  };
}

Deno.test("killing the node during a feed, and feeding again, gives an undisturbed run's answers", async () => {
  using folder = scratch({ "hall.csv": flickering });
  const feed = ["feed", folder.file("hall.csv"), "--profile", "Lamp=illuminance"];
  await using calm = await testNode();
  const build = await bundleOf(occupancy);
  await calm.api.call("deployCognet", build);
  await ganglion([...feed, "--url", calm.url]);
  const expected = await answersOf(calm);
  assertEquals([expected.timeline.length, expected.events, expected.stimuli.length], [429, 429, 6_000]);

  const data = folder.file("data");
  for (const killAfterEvents of [1, 90, 200, 330]) {
    await using node = await spawnNode(data);
    if (killAfterEvents === 1) await node.api.call("deployCognet", build);
    await using feeding = spawnGanglion([...feed, "--url", node.url, "--speed", "40000"]);
    let [seen, cursor]: [number, string?] = [0];
    await eventually(async () => {
      const page = await node.api.call("ledgerEvents", { cursor });
      [seen, cursor] = [seen + page.events.length, page.cursor ?? cursor];
      assert(seen >= killAfterEvents);
    });
    await node.kill("SIGKILL");
    await feeding.ended;
  }
  {
    await using node = await spawnNode(data);
    assertEquals((await ganglion([...feed, "--url", node.url])).code, 0);
    assertEquals(await answersOf(node), expected);
    assertMatch((await ganglion([...feed, "--url", node.url])).stdout, /^Fed 0 stimuli .* had brought all 6,000\./);
    await node.kill("SIGKILL");
  }
  await Deno.remove(`${data}/index`, { recursive: true });
  await using rebuilt = await spawnNode(data);
  assertEquals(await answersOf(rebuilt), expected);
});

Deno.test("a row dated 2099 makes no later one late, and the cognet that skips it passes its check", async () => {
  const rows = ["2026-01-01T00:00:00Z,500", "2099-01-01T00:00:00Z,5", "2026-01-01T00:02:00Z,5"];
  using folder = scratch({ "hall.csv": ["time,illuminance", ...rows].join("\n") });
  await using node = await testNode();
  await ganglion(["feed", folder.file("hall.csv"), "--url", node.url]);
  assertEquals((await node.api.all("listStimuli", { body: "hall" })).map(({ late }) => late), [false, false, false]);
  assertMatch(
    (await ganglion(["check", occupancy, folder.file("hall.csv")])).stdout,
    /^Passed: 0 outputs and 2 writes/,
  );
});

Deno.test("feed says when it changes a live body, finds no cognet, or adds to another reading of the file", async () => {
  using folder = scratch({ "hall.csv": "time,Lamp\n2026-01-01 00:00,500\n" });
  await using node = await testNode();
  await node.client.declare({ id: "hall", senses: [] });
  const feed = (...flags: string[]) => ganglion(["feed", folder.file("hall.csv"), "--url", node.url, ...flags]);
  assertMatch((await feed()).stderr, /"hall" was live, and is now recorded[^]*No cognet runs on "hall"/);
  assertMatch((await feed("--tz", "UTC")).stdout, /^Fed 0 stimuli/);
  assertMatch((await feed("--tz", "Europe/Paris")).stderr, /read in another way/);
  assertEquals((await feed("--tz", "CEST")).code, 2);
});
