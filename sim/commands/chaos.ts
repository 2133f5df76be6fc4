import type { Command } from "../../deps.ts";
import { interruption } from "../../gateway/cli/options.ts";
import { print, printError } from "../../gateway/cli/terminal.ts";
import { integer } from "../../gateway/cli/values.ts";
import { count, inert, safeJson } from "../../streams/base/text.ts";
import { Failure } from "../../streams/base/failure.ts";
import type { Counts } from "../workloads/clients.ts";

interface Options {
  seed?: number;
  faults?: number;
  simulated?: boolean;
  round?: number;
  trace?: boolean;
  json?: boolean;
}

const defaultFaults = { real: 20, simulated: 1_000 };
const violationsShownMax = 20;

export function addChaos(program: Command): void {
  program.command("chaos")
    .description(
      "run three hosts on a local NATS cluster under faults, and check that nothing is lost; exits with 1 if it is",
    )
    .option("--simulated", "run them in this process, in virtual time: much faster, and a seed decides everything")
    .option("--seed <n>", "decides the faults (default: a random one)", integer(0))
    .option(
      "--faults <n>",
      `how many to inject (default: ${defaultFaults.real}, or ${defaultFaults.simulated} if simulated)`,
      integer(1, 100_000),
    )
    .option("--round <n>", "with --simulated: play only this round of the run", integer(1, 1_000))
    .option("--trace", "with --simulated: print each fault, and all that the nodes log, to standard error")
    .option("--json", "print JSON")
    .action(({ seed = Math.floor(Math.random() * 1e6), ...options }: Options) =>
      options.simulated ? runSimulated(seed, options) : runOnCluster(seed, options)
    );
}

async function runSimulated(seed: number, options: Options): Promise<void> {
  const { simulate, roundFaultsMax } = await import("../simulator/simulate.ts");
  const { round, faults = round ? round * roundFaultsMax : defaultFaults.simulated } = options;
  if (round && round > Math.ceil(faults / roundFaultsMax)) {
    throw new Failure(`Cannot play round ${round}: a run of ${count(faults, "fault")} ends before it.`);
  }
  printError(`Seed ${seed}: simulating three hosts and a gateway`);
  const onTrace = options.trace ? (line: string): void => printError(inert(line)) : undefined;
  const report = await simulate({ seed, faults, round, onTrace, signal: interruption() });
  const ok = report.violations.length === 0;
  if (!ok) Deno.exitCode = 1;
  if (options.json) return print(safeJson({ ok, seed, ...report }));

  printOutcome(report);
  print(`That was ${count(report.simulatedSeconds, "simulated second")}. The trace's hash is ${report.trace}.`);
  if (ok) return;
  print(
    `"ganglion chaos --simulated --seed ${seed} --faults ${faults} --round ${report.failedRound} --trace" shows how.`,
  );
}

async function runOnCluster(seed: number, { faults = defaultFaults.real, round, trace, json }: Options): Promise<void> {
  if (round || trace) throw new Failure(`Cannot use --${round ? "round" : "trace"}: it needs --simulated.`);
  if (Deno.build.os === "windows") {
    throw new Failure("Cannot run chaos: it pauses processes, which needs Linux or macOS.");
  }
  const [{ runChaos }, { scheduleOf }] = await Promise.all([import("../chaos/run.ts"), import("../chaos/schedule.ts")]);
  const schedule = scheduleOf(seed, faults);
  const folder = await Deno.makeTempDir({ prefix: "ganglion-chaos-" });
  const skews = schedule.skewsMs.join(", ");
  printError(`Seed ${seed}: starting three NATS servers, and three hosts whose clocks are off by ${skews} ms`);
  const report = await runChaos({ schedule, folder, report: printError, signal: interruption() });
  const ok = report.violations.length === 0;
  if (ok) await Deno.remove(folder, { recursive: true });
  else Deno.exitCode = 1;
  if (json) return print(safeJson({ ok, seed, ...report, schedule }));

  printOutcome(report);
  if (ok) return;
  print(`${count(report.violations.length, "violation")}. The stores and logs are in ${folder}.`);
  print(`"ganglion chaos --seed ${seed} --faults ${faults}" injects the same faults:`);
  for (const { kind, target, afterMs, forMs } of [...schedule.hosts, ...schedule.servers]) {
    print(`  after ${afterMs} ms, ${kind}${kind.endsWith("leader") ? "" : ` ${target}`} for ${forMs} ms`);
  }
}

function printOutcome(report: Counts & { faults: number; violations: string[] }): void {
  const { faults, violations, writes, stimuli, reads, answersAskedAgain } = report;
  const checked = [
    count(writes, "write"),
    count(stimuli, "stimulus", "stimuli"),
    count(reads, "read"),
    count(answersAskedAgain, "past answer"),
  ].join(", ");
  print(`${violations.length === 0 ? "Passed" : "Failed"}: ${count(faults, "fault")}, with ${checked} checked.`);
  for (const violation of violations.slice(0, violationsShownMax)) print(`  ${inert(violation)}`);
}
