import { existsSync } from "node:fs";
import { type Command, Option } from "../../../deps.ts";
import type { Effect } from "../../lab/effects.ts";
import type { Difference, Result } from "../../lab/replay.ts";
import { apiOf, type FlagsFor, UsageError } from "../options.ts";
import { print, printError, printJson } from "../terminal.ts";
import { count, safeJson } from "../../../streams/base/text.ts";
import { integer } from "../values.ts";
import { instanceCommand } from "./sessions.ts";

type Flags = FlagsFor<"listSessions"> & { against?: string; inspect?: number; source?: string };

export function addReplay(program: Command): void {
  instanceCommand(
    program,
    "replay",
    "run a recorded session again, and compare every output and write; exits with 1 on a difference",
  )
    .option("--session <id>", "the session (default: the current one)")
    .option("--against <dir>", "run this cognet's code on the record, in place of the recorded code")
    .addOption(
      new Option("--inspect [port]", "wait for a debugger, and run the parked ticks too").preset("9229")
        .argParser(integer(1, 65_535)),
    )
    .addOption(
      new Option("--source <dir>", "for --inspect: the recorded code's folder (default: the cognet's name)")
        .conflicts("against"),
    )
    .action(run);
}

async function run(flags: Flags): Promise<void> {
  const { cognet, body, session, inspect: port } = flags;
  if (flags.source !== undefined && port === undefined) {
    throw new UsageError("Cannot use --source alone. Add --inspect.");
  }
  const { replay } = await import("../../lab/replay.ts");
  const { buildCognet } = await import("../../../actors/cognet/deploy/bundle.ts");
  const api = await apiOf(flags);
  const against = flags.against === undefined ? undefined : await buildCognet(flags.against);
  const folder = flags.against ?? flags.source ?? (existsSync(cognet) ? cognet : undefined);
  const source = port === undefined || folder === undefined
    ? undefined
    : { folder, artifact: against ?? await buildCognet(folder, { checkTypes: false }) };
  const inspector = port === undefined ? undefined : { port, source, say: printError };
  const report = await replay(api, { cognet, body, session, against, inspector });
  if (!report.identical) Deno.exitCode = 1;
  if (flags.json) return printJson(report);

  const { ticks, outputs, writes, parked, differing, first } = report;
  if (first) printDifference(first);
  const recorded = `${count(ticks, "tick")} with ${count(outputs, "output")} and ${count(writes, "write")}`;
  const leftOut = parked > 0 ? ` ${count(parked, "parked tick was", "parked ticks were")} left out.` : "";
  print(
    `Replayed ${recorded}: ${first ? count(differing, "tick differs", "ticks differ") : "all identical"}.${leftOut}`,
  );
}

function printDifference({ tick, time, cause, stimuli, recorded, replayed }: Difference): void {
  print(`The first difference is in tick ${tick}, at ${time}${cause === "event" ? "" : ` (${cause})`}.`);
  const sensed = stimuli.slice(0, 10).map(({ channel, values, content, ref }) =>
    `${channel} ${safeJson(values ?? content ?? ref)}`
  );
  if (sensed.length > 0) printSide("sensed", sensed);
  printSide("recorded", linesOf(recorded));
  printSide("replayed", linesOf(replayed));
}

function linesOf({ effects, unrecorded = [], world = [], store = [] }: Result): string[] {
  return [
    ...unrecorded.map((request) => `a call that the record doesn't hold: ${safeJson(request)}`),
    ...effects.map(describeEffect),
    ...world.map(([entity, component, value]) => `world ${entity} ${component} = ${value}`),
    ...store.map(([key, value]) => `store ${key} = ${value}`),
  ];
}

export function printSide(label: string, lines: string[]): void {
  for (const [i, line] of (lines.length > 0 ? lines : ["nothing"]).entries()) {
    print(`  ${(i === 0 ? `${label}:` : "").padEnd(15)}${line}`);
  }
}

export function describeEffect(effect: Effect): string {
  if ("failed" in effect) return `failed: ${effect.failed}`;
  if ("send" in effect) return `send ${safeJson(effect.send)} ${safeJson(effect.message)}`;
  if ("write" in effect) return `memory.${effect.write} ${safeJson(effect.input)}`;
  return `output ${effect.output} ${safeJson(effect.data)}${effect.withheld ? " (withheld)" : ""}`;
}
