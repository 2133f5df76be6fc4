import { scratchNode } from "../../../gateway/node/scratch_node.ts";
import { checkHistory } from "../../../sim/chaos/checker.ts";
import { History, prepareTally, rowsOf } from "../../../sim/chaos/history.ts";
import { runChaos } from "../../../sim/chaos/run.ts";
import { scheduleOf } from "../../../sim/chaos/schedule.ts";
import { assert, assertEquals, assertNotEquals, assertObjectMatch } from "../../assert.ts";
import { ganglion, projectFile } from "../../support/command.ts";
import { bundleOf } from "../../support/node.ts";
import { scratch } from "../../support/scratch.ts";

Deno.test("a seed decides the faults", () => {
  assertEquals(scheduleOf(7, 40), scheduleOf(7, 40));
  assertNotEquals(scheduleOf(7, 40), scheduleOf(8, 40));
  const { hosts, servers } = scheduleOf(7, 12);
  assertEquals(new Set([...hosts, ...servers].map(({ kind }) => kind)).size, 6);
});

Deno.test("a short run under faults breaks no promise", async () => {
  const { code, stdout, stderr } = await ganglion(["chaos", "--seed", "1", "--faults", "4", "--json"]);
  assertEquals(code, 0, stdout + stderr);
  const report = JSON.parse(stdout);
  assertObjectMatch(report, { ok: true, faults: 4, violations: [] });
  for (const count of ["writes", "stimuli", "reads", "answersAskedAgain", "outputs"]) assert(report[count] > 0, count);
});

Deno.test("with the fence switched off, the checker finds a paused host's commits", async () => {
  using folder = scratch();
  const { violations } = await runChaos({
    schedule: {
      hosts: [
        { kind: "pause-host", target: 0, afterMs: 500, forMs: 5_000 },
        // No fault, only time for the woken host to do its harm.
        { kind: "pause-host", target: 0, afterMs: 2_000, forMs: 0 },
      ],
      servers: [],
      skewsMs: [0, 0],
    },
    folder: folder.path,
    report: () => {},
    hostEntryPoint: new URL("./unfenced_host.ts", import.meta.url),
  });
  assert(
    violations.some((violation) => violation.startsWith("Two owners")),
    violations.join("\n") || "It found nothing",
  );
});

Deno.test("the checker notices each kind of broken promise", async () => {
  const build = await bundleOf(projectFile("sim/chaos/tally"));
  await using node = scratchNode();
  const { api } = node;
  await prepareTally(api, build, ["tally-0"]);
  await api.call("publishRows", {
    key: "chaos",
    rows: rowsOf("tally-0", 0, 6).filter(({ row }) => row !== 2),
    wait: true,
  });
  for (const value of [1, 1]) await api.call("setFact", { subject: "s", predicate: "n", value });
  const { txAt } = await api.call("factsAsOf", {});

  const history = new History();
  history.writes.push({ key: "s", n: 1, acknowledged: true }, { key: "s", n: 2, acknowledged: true }, {
    key: "s",
    n: 3,
    acknowledged: false,
  });
  history.stimuli.push({ key: "b", n: 1, acknowledged: true });
  history.answers.push({ query: { txAt }, facts: "[]" });
  history.outputs.push({ ...(await api.all("listOutputs", {}))[0], id: "made-up" });
  history.rows.set("tally-0", 6);
  const kinds = (await Array.fromAsync(checkHistory(api, history, build))).map((violation) => violation.split(":")[0]);
  assertEquals(kinds, ["Applied twice", "Lost", "Lost", "Changed answer", "Uncommitted output", "Another run"]);
});
