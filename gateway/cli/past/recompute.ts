import { type Command, Option } from "../../../deps.ts";
import { count, safeJson } from "../../../streams/base/text.ts";
import type { ItemOf, OutputOf } from "../../client/api.ts";
import { apiOf, clientCommand, type ClientFlags, fieldsIn, type FlagsFor } from "../options.ts";
import { print, printError, printJson, printTable } from "../terminal.ts";
import { instant } from "../values.ts";
import { roughly, withProgress } from "./progress.ts";

type RecomputeFlags = FlagsFor<"recompute"> & { undo?: string };

const shownMax = 10;

export function callServicesOption(): Option {
  return new Option("--call-services", "call a service for what the record has no answer to");
}

export function addRecompute(program: Command): void {
  clientCommand(program, "recompute", "rerun cognets on their corrected readings, and put their beliefs right")
    .option("--cognet <name>", "this cognet (default: whatever is out of date)")
    .option("--bodies <glob>", "these bodies")
    .option("--from <time>", "from this time on (default: the beginning, or where it is out of date)", instant)
    .addOption(new Option("--undo <id>", "take a recomputation back").conflicts(["cognet", "bodies", "from", "dryRun"]))
    .requiredOption("--reason <text>", "why")
    .option("--dry-run", "only say what would change, and for how long each belief was wrong")
    .addOption(callServicesOption())
    .action(async (flags: RecomputeFlags) => {
      const { undo, ...fields } = fieldsIn(flags);
      const api = await apiOf(flags);
      const work = undo === undefined
        ? api.call("recompute", fields)
        : api.call("undoRecomputation", { ...fields, recomputationId: undo });
      const answer = await withProgress(api, "recompute", work);
      if (flags.json) printJson(answer);
      else show(answer, flags);
    });

  clientCommand(program, "recomputations", "list the recomputations, newest first").action(
    async (flags: ClientFlags) => {
      const recomputations = await (await apiOf(flags)).all("listRecomputations", {});
      if (flags.json) return printJson({ recomputations, cursor: null });
      printTable(
        ["ID", "TIME", "STATE", "INSTANCES", "RETRACTED", "WRITTEN", "REASON"],
        recomputations.map(recomputationRow),
      );
    },
  );
}

function show(answer: OutputOf<"recompute">, { dryRun, undo }: RecomputeFlags): void {
  const { recomputationId, instances, retracted, written, unchanged, beliefs = [], withheld, outputs, outputCount } =
    answer;
  if (instances === 0) return print("Nothing is out of date. To rerun a cognet all the same, name it with --cognet.");
  const counts = `${count(retracted, "fact")} retracted, ${written.toLocaleString("en-US")} written, ${
    unchanged.toLocaleString("en-US")
  } unchanged`;
  const did = dryRun ? "Would recompute" : undo === undefined ? "Recomputed" : "Undid the recomputation of";
  print(`${did} ${count(instances, "instance")}${dryRun ? "" : `, as ${recomputationId}`}: ${counts}.`);
  section(
    `${count(beliefs.length, "belief")} would change:`,
    ["SUBJECT", "PREDICATE", "WRONG FOR"],
    beliefs.map(({ subject, predicate, differingMs }) => [subject, predicate, roughly(differingMs)]),
  );
  section(
    `${count(answer.withheldCount, "write")} left out, because of what was done to the original:`,
    ["SUBJECT", "PREDICATE", "FROM", "ORIGINAL"],
    withheld.map(({ subject, predicate, validFrom, because }) => [subject, predicate, validFrom, because]),
  );
  section(
    `${count(outputCount, "output")} would have differed. Nothing is sent now, and what was sent stays on record:`,
    ["TIME", "BODY", "WAS", "OUTPUT"],
    outputs.map(({ time, body, sent, output }) => [time, body, sent ? "sent in error" : "not sent", safeJson(output)]),
  );
  if (outputCount > 0) printError("The readings are taken as given, though other commands would have changed them.");
  for (const { subject, name } of answer.sparedNotes) {
    printError(`The note ${name} of ${subject} stays as others have left it.`);
  }
  for (const { detail } of answer.refused.slice(0, shownMax)) printError(`Refused: ${detail}`);
  if (answer.parked > 0) {
    printError(`${count(answer.parked, "tick")} failed in the rerun. The first: ${answer.firstParked}`);
  }
}

function section(title: string, header: string[], rows: string[][]): void {
  if (rows.length === 0) return;
  print("", title);
  printTable(header, rows.slice(0, shownMax));
  if (rows.length > shownMax) print("... and more, which --json lists.");
}

function recomputationRow(each: ItemOf<"listRecomputations">): string[] {
  const { recomputationId, time, state, progress, instances, retracted, written, reason, failure } = each;
  const where = progress ? `${progress.phase} ${Math.floor(100 * progress.fraction)}%` : state;
  const counts = [instances ?? progress?.instances, retracted, written].map((n) => String(n ?? "-"));
  return [recomputationId, time, where, ...counts, failure === undefined ? reason : `${reason} (${failure})`];
}
