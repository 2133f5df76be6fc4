import { scratchNode } from "../../../gateway/node/scratch_node.ts";
import { checkHistory } from "../../../sim/chaos/checker.ts";
import { History, prepareTally, rowsOf } from "../../../sim/chaos/history.ts";
import { scheduleOf } from "../../../sim/chaos/schedule.ts";
import { assertEquals, assertNotEquals } from "../../assert.ts";
import { projectFile } from "../../support/command.ts";
import { bundleOf } from "../../support/node.ts";

Deno.test("a seed decides the faults", () => {
  assertEquals(scheduleOf(7, 40), scheduleOf(7, 40));
  assertNotEquals(scheduleOf(7, 40), scheduleOf(8, 40));
  const { hosts, servers } = scheduleOf(7, 12);
  assertEquals(new Set([...hosts, ...servers].map(({ kind }) => kind)).size, 6);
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
