import { type Command, Option } from "../../../deps.ts";
import { type Effect, kindOfEffect } from "../../lab/effects.ts";
import { type Divergence, firstDivergence, type Transcript } from "../../lab/transcript.ts";
import { UsageError } from "../options.ts";
import type { Json } from "../../../streams/base/json.ts";
import { declareOption, openAndReport, type ReadFlags, withReadFlags } from "../sensors/feed.ts";
import { print, printError, printJson, progressBar } from "../terminal.ts";
import { count } from "../../../streams/base/text.ts";
import { nonNegative, settings } from "../values.ts";
import { describeEffect, printSide } from "./replay.ts";

interface CheckFlags extends ReadFlags {
  record?: string;
  expect?: string;
  tolerance?: number;
  param?: Record<string, Json>;
  declare?: string[];
  config?: string;
  json?: boolean;
}

/** Why a check failed. */
interface Finding extends Divergence {
  kind: "failed" | "restarts" | "golden";
}

/** A cognet may store under any number of keys. */
const warningsMax = 10;

export function addCheck(program: Command): void {
  withReadFlags(program.command("check <dir> <paths...>"))
    .usage("[options] <dir...> <file>")
    .description(
      "run cognets on a recording, with no node, and show what a crash would change; exits with 1 if anything",
    )
    .addOption(new Option("--record <golden>", "also write the outputs and writes to this file").conflicts("expect"))
    .option("--expect <golden>", "also compare the outputs and writes with this file")
    .option("--tolerance <n>", "how far a number may be from the golden file's", nonNegative)
    .option("--param <key=value>", "a setting for every body; repeatable", settings)
    .addOption(declareOption())
    .option("--config <file>", "services and permissions, as for up")
    .option("--json", "print JSON")
    .action(run);
}

async function run(dir: string, paths: string[], flags: CheckFlags): Promise<void> {
  const [dirs, file = ""] = [[dir, ...paths.slice(0, -1)], paths.at(-1)];
  if (flags.tolerance !== undefined && flags.expect === undefined) {
    throw new UsageError("Cannot use --tolerance without --expect: restarts must change nothing at all.");
  }
  const { buildCognet } = await import("../../../actors/cognet/deploy/bundle.ts");
  const { readConfig } = await import("../../../actors/cognet/outside/config.ts");
  const { rehearse, RepeatingOutside } = await import("../../lab/check.ts");
  const { readGolden, writeGolden } = await import("../../lab/golden.ts");
  const golden = flags.expect === undefined ? null : await readGolden(flags.expect);
  const warnings = new Set<string>();
  const rehearsal = {
    builds: await Promise.all(dirs.map((dir) => buildCognet(dir))),
    declared: flags.declare ?? [],
    recording: (await openAndReport(file, flags)).recording,
    params: flags.param ?? {},
    outside: new RepeatingOutside(flags.config === undefined ? {} : await readConfig(flags.config)),
    onWarning: (warning: string): void => void (warnings.size < warningsMax && warnings.add(warning)),
  };
  const rehearseWithBar = async (label: string, forceRestarts: boolean): Promise<Transcript> => {
    using bar = progressBar(label);
    return await rehearse({ ...rehearsal, onProgress: bar.show }, forceRestarts);
  };
  const as = (kind: Finding["kind"], divergence: Divergence | null): Finding | null =>
    divergence && { kind, ...divergence };

  const calm = await rehearseWithBar("Running", false);
  const finding = firstFailure(calm) ??
    as("restarts", firstDivergence(calm, await rehearseWithBar("Running with restarts", true))) ??
    as("golden", golden && firstDivergence(golden, calm, flags.tolerance));
  if (finding) Deno.exitCode = 1;
  else if (flags.record !== undefined) await writeGolden(flags.record, calm);

  const effects = calm.parts.flatMap(({ effects }) => effects);
  const { output: outputs = [], write: writes = [], message: messages = [] } = Object.groupBy(effects, kindOfEffect);
  if (effects.length === 0) {
    printError("The cognet made no output and no write, so this proves little. Does it need a --profile?");
  }
  for (const warning of warnings) printError(`Warning: ${warning}.`);
  if (warnings.size > 0) {
    printError(
      "The world and the store keep only JSON. Store plain data, and build the instance from it after reading.",
    );
  }
  if (flags.json) {
    const counts = { outputs: outputs.length, writes: writes.length, messages: messages.length || undefined };
    return printJson({ ok: !finding, ...counts, finding, warnings: warnings.size > 0 ? [...warnings] : undefined });
  }
  if (finding) return printFinding(finding);
  const sent = messages.length > 0 ? `, ${count(messages.length, "message")}` : "";
  const made = `${count(outputs.length, "output")}${sent} and ${count(writes.length, "write")}`;
  const matched = golden ? `, and match ${flags.expect}` : "";
  const recorded = flags.record === undefined ? "" : `, and are now in ${flags.record}`;
  print(`Passed: ${made} are the same with a restart before every tick${matched}${recorded}.`);
}

function firstFailure(transcript: Transcript): Finding | null {
  for (const { doer, effects } of transcript.parts) {
    const actual = effects.find((effect) => "failed" in effect);
    if (actual) return { kind: "failed", ...doer, number: 1, expected: null, actual };
  }
  return null;
}

function printFinding({ kind, cognet, body, number, expected, actual }: Finding): void {
  const place = cognet === undefined ? `on ${body}` : `of ${cognet} on ${body}`;
  const side = (effect: Effect | null): string[] => effect ? [`${effect.time}  ${describeEffect(effect)}`] : [];
  if (kind === "failed") {
    print(`Failed: a tick ${place} was parked.`);
    return printSide("tick", side(actual));
  }
  const differing = expected ?? actual;
  const which = `${differing && kindOfEffect(differing)} number ${number} ${place}`;
  print(
    kind === "golden"
      ? `Failed: ${which} is not the golden file's.`
      : `Failed: ${which} depends on memory that a crash would lose.`,
  );
  printSide(kind === "golden" ? "expected" : "undisturbed", side(expected));
  printSide(kind === "golden" ? "actual" : "with restarts", side(actual));
  if (kind === "restarts") {
    print("Module variables and timers are reset by a crash. Keep such state in the world (ecs) or in kernel.store.");
  }
}
