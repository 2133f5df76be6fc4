import { buildCognet } from "../../../actors/cognet/deploy/bundle.ts";
import { statementsIn } from "../../../sim/cognets/extractor/statements.ts";
import { exampleFolder } from "../../../sim/examples.ts";
import { assert, assertEquals, assertStringIncludes } from "../../assert.ts";
import { ganglion, projectFile } from "../../support/command.ts";
import { testNode } from "../../support/node.ts";
import { eventually } from "../../support/eventually.ts";
import { scratch } from "../../support/scratch.ts";
import { type Labelled, readLabelled } from "./labelled.ts";

const turn = (body: string, content: string, more = {}) => ({ body, channel: "/chat", role: "user", content, ...more });

Deno.test("the extractor", async (t) => {
  await using node = await testNode();
  const { api, client, ledger } = node;
  const say = (body: string, content: string, more = {}) => client.publish(turn(body, content, more), { wait: true });
  const believed = async (subject: string) =>
    Object.fromEntries((await ledger.asOf({ subject })).map(({ predicate, value }) => [predicate, value]));

  await t.step("a turn outlasts its failure, and is read once the example is deployed by name", async () => {
    const build = await buildCognet(exampleFolder("extractor"));
    const code = build.code.replace("function statementsIn(turn) {", '$& throw new Error("a broken rule");');
    await api.call("deployCognet", { ...build, code });
    await say("unlucky", "I moved to Lisbon.", { id: "turn-1" });
    const [parked] = await api.all("listParked", {});
    assertStringIncludes(parked.reason, "a broken rule");
    const kept = await api.all("listStimuli", { body: "unlucky" });
    assertEquals(kept.map(({ id, content }) => [id, content]), [["turn-1", "I moved to Lisbon."]]);
    assertEquals(await believed("unlucky"), {});

    using elsewhere = scratch();
    const deployed = await ganglion(["deploy", "--example", "extractor", "--url", node.url], { cwd: elsewhere.path });
    assertStringIncludes(deployed.stdout, "Deployed extractor");
    await api.call("retryParked", { id: parked.id });
    await eventually(async () => assertEquals(await believed("unlucky"), { residence: "Lisbon" }));
  });

  await t.step("only users' turns count, each change cites its turn, and a repeat is no change", async () => {
    await say("mover", "I live in Oslo.", { role: "assistant" });
    await say("mover", "I live in Oslo.", { role: undefined });
    await say("mover", "My pin is 1234. I live in Paris.", { id: "a" });
    await say("mover", "i live in paris", { id: "b" });
    await say("mover", "我搬到上海了。", { id: "c" });
    const [{ tier, history = [] }] = await ledger.slots({ subject: "mover" });
    assertEquals(tier, "extracted");
    assertEquals(history.map((row) => [row.old, row.new, row.kind, row.evidence]), [
      [null, "Paris", "enablement", "a"],
      ["Paris", "上海", "migration", "c"],
    ]);
  });

  await t.step("likes stand side by side, and a dislike replaces only its own like", async () => {
    await client.publish(["I like tea.", "I like green tea and jazz.", "I love Tea!"].map((each) => turn("fan", each)));
    await say("fan", "I hate tea.");
    assertEquals(await believed("fan"), {
      "preference.1": { dislikes: "tea" },
      "preference.2": { likes: "green tea" },
      "preference.3": { likes: "jazz" },
    });
    assertEquals((await ledger.events({ subject: "fan" })).length, 4);
  });

  await t.step("what was retracted can be learned again", async () => {
    const [{ factId }] = await ledger.asOf({ subject: "fan", predicate: "preference.1" });
    await ledger.retract({ factId, reason: "misheard" });
    assertEquals((await believed("fan"))["preference.1"], { likes: "tea" });
    await say("fan", "I hate tea.");
    assertEquals((await believed("fan"))["preference.1"], { dislikes: "tea" });
  });

  await t.step("a forgotten like leaves no trace in the ledger, and can be learned again", async () => {
    await say("shy", "I like polka.");
    const [{ factId }] = await ledger.asOf({ subject: "shy" });
    await api.call("forget", { factId, reason: "asked to" });
    assert(!JSON.stringify(await ledger.events({ subject: "shy" })).includes("polka"));
    await say("shy", "I like polka.");
    assertEquals(await believed("shy"), { "preference.1": null, "preference.2": { likes: "polka" } });
  });

  await t.step("a late turn fills in the past, and a slot that is in use is never taken", async () => {
    await ledger.set({ subject: "late", predicate: "preference.1", value: { likes: "rain" } });
    await say("late", "I hate golf. I live in Rome.", { time: "2020-02-01" });
    await say("late", "I love golf. I live in Milan.", { time: "2020-01-01" });
    assertEquals(await believed("late"), {
      "preference.1": { likes: "rain" },
      "preference.2": { dislikes: "golf" },
      residence: "Rome",
    });
    const then = await ledger.asOf({ subject: "late", validAt: "2020-01-15" });
    assertEquals(then.map(({ value }) => value), [{ likes: "golf" }, "Milan"]);
  });

  await t.step("no long or repetitive turn uses up a tick", async () => {
    const units = [
      " ",
      "a",
      "I ",
      "I like ",
      "really ",
      "so ",
      "`",
      '"',
      ".",
      "ha",
      "我",
      "很",
      "我从",
      "对了",
      "🍣 ",
      "\n",
    ];
    const turns = units.flatMap((unit) =>
      [280, 3_900, 50_000].map((length) => `I like ${unit.repeat(length / unit.length)}=`)
    );
    for (const each of turns) assertEquals(statementsIn(each), []);
    await client.publish(turns.map((each, i) => turn(`long-${i % 8}`, each)), { wait: true });
    const many = Array.from({ length: 400 }, (_, i) => turn("many", `I like tea${i}.`));
    await client.publish(many, { wait: true });
    assertEquals(Object.keys(await believed("many")).length, 200);
    assertEquals(await api.all("listParked", {}), []);
  });

  await t.step("the manual's figures are the measured ones", async () => {
    const manual = Deno.readTextFileSync(projectFile("docs/extractor.md")).replaceAll(/ +/g, " ");
    const measure = async (name: "development" | "held_out") => {
      const set = readLabelled(name);
      await client.publish(set.map((each, i) => turn(`${name}-${i}`, each.turn)), { wait: true });
      const facts = Map.groupBy(await ledger.asOf(), ({ subject }) => subject);
      return set.map((each, i) => ({
        ...each,
        found: (facts.get(`${name}-${i}`) ?? []).map(({ predicate, value }) =>
          predicate === "residence" ? `residence ${value}` : Object.entries(Object(value)).flat().join(" ")
        ),
      }));
    };
    const [development, heldOut] = [await measure("development"), await measure("held_out")];
    const isChinese = ({ turn }: Labelled) => /\p{Script=Han}/u.test(turn);
    assert(heldOut.every(({ turn }) => development.every((each) => each.turn !== turn)));
    const rows = [
      row("Held out", heldOut),
      row("Held out, English", heldOut.filter((each) => !isChinese(each))),
      row("Held out, Chinese", heldOut.filter(isChinese)),
      row("Development", development),
    ];
    assertEquals(manual.split("\n").filter((line) => /^\| (Held out|Development)/.test(line)), rows);
  });
});

function row(name: string, results: (Labelled & { found: string[] })[]) {
  const right = results.flatMap(({ found, stated }) => found.filter((each) => stated.includes(each))).length;
  const share = (of: number) => `${Math.round(100 * right / of)}% (${right} of ${of})`;
  const traps = results.filter(({ stated }) => stated.length === 0);
  const cells = [
    results.length,
    traps.length,
    share(results.flatMap(({ found }) => found).length),
    share(results.flatMap(({ stated }) => stated).length),
    traps.filter(({ found }) => found.length > 0).length,
  ];
  return `| ${name} | ${cells.join(" | ")} |`;
}
