import { runChaos } from "../../../sim/chaos/run.ts";
import { assert, assertEquals, assertObjectMatch } from "../../assert.ts";
import { ganglion } from "../../support/command.ts";
import { scratch } from "../../support/scratch.ts";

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
