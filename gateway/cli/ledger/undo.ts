import { type Command, Option } from "../../../deps.ts";
import type { OutputOf } from "../../client/api.ts";
import { callNode, clientCommand, type ClientFlags, type FlagsFor, type Given, UsageError } from "../options.ts";
import { count } from "../../../streams/base/text.ts";
import { print, printAnswer, printError, printJson, printTable } from "../terminal.ts";
import { instant, repeated } from "../values.ts";
import { describeValue } from "./facts.ts";
import { showWrite } from "./writes.ts";

type Changed = Pick<OutputOf<"reinstate">, "facts" | "notes" | "refused">;

export function addUndo(program: Command): void {
  undoCommand(
    program,
    "retract [factId]",
    "say that a fact, or all that one writer wrote, should never have been believed",
  )
    .addOption(new Option("--cascade <link>", "also what followed from it").choices(["declared", "possible"]))
    .option("--except <factId>", "spare this, and what follows only from it; repeatable", repeated)
    .option("--dry-run", "only say what would be done")
    .option("--actor <actor>", "all that this actor wrote, in place of one fact")
    .option("--cognet <name>", "all that this cognet wrote")
    .option("--code-version <hash>", "only this version of the cognet")
    .option("--tx-from <time>", "only what was recorded from this time on", instant)
    .option("--tx-to <time>", "only what was recorded before this time", instant)
    .action(async (factId: Given, flags: FlagsFor<"retractAll"> & { codeVersion?: string }) => {
      const { reason, cascade, except, dryRun, actor, cognet, codeVersion: version, txFrom, txTo } = flags;
      if ([factId, actor, cognet].filter((given) => given !== undefined).length !== 1) {
        throw new UsageError("Cannot retract: name exactly one of a fact, --actor and --cognet.");
      }
      if (factId === undefined || (cascade ?? except ?? dryRun ?? version ?? txFrom ?? txTo) !== undefined) {
        const request = { factId, actor, cognet, version, txFrom, txTo, reason, cascade, except, dryRun };
        return showCascade(await callNode(flags, "retractAll", request), flags);
      }
      showWrite(await callNode(flags, "retractFact", { factId, reason }), flags);
    });

  undoCommand(program, "reinstate [factId]", "reverse the retraction of a fact, or a whole cascade")
    .option("--cascade <cascadeId>", "all that this cascade retracted, in place of one fact")
    .action(async (factId: Given, flags: FlagsFor<"reinstate"> & { cascade?: string }) => {
      const { cascade: cascadeId, reason } = flags;
      if ((factId === undefined) === (cascadeId === undefined)) {
        throw new UsageError("Cannot reinstate: name either a fact or --cascade.");
      }
      const changed = await callNode(flags, "reinstate", { factId, cascadeId, reason });
      const again = changed.retracted.length > 0
        ? `, and retracted ${count(changed.retracted.length, "fact")} again`
        : "";
      printAnswer(flags, changed, `Reinstated ${describeChanged(changed)}${again}`);
      for (const warning of changed.warnings) printError(warning);
      showRefused(changed);
    });
}

function undoCommand(program: Command, usage: string, description: string): Command {
  return clientCommand(program, usage, description)
    .requiredOption("--reason <text>", "why")
    .option("--idempotency-key <key>", "makes the command safe to repeat");
}

function showCascade(cascade: OutputOf<"retractAll">, { json }: ClientFlags): void {
  const { dryRun, reached, cascadeId, facts, reinstated, notes, outputs, instances } = cascade;
  if (json) printJson(cascade);
  else {
    const back = reinstated.length > 0
      ? `, and ${dryRun ? "reinstate" : "reinstated"} ${count(reinstated.length, "fact")}`
      : "";
    const verb = dryRun ? "Would retract" : "Retracted";
    print(`${verb} ${describeChanged(cascade)}${back}, of all that was recorded by ${reached}`);
    showFacts(cascade);
    for (const { subject, name, nowAt } of notes) {
      print(`  the note ${name} of ${subject}: ${nowAt === null ? "to the trash" : `back to revision ${nowAt}`}`);
    }
    if (outputs > 0) print(`${count(outputs, "output")} had followed, which nothing can take back.`);
    for (const { cognet, body } of instances) print(`The instance of ${cognet} on ${body} may still hold it.`);
    if (cascadeId && facts.length + reinstated.length + notes.length > 0) {
      print(`To reverse this: ganglion reinstate --cascade ${cascadeId} --reason TEXT`);
    }
  }
  showRefused(cascade);
}

function showFacts({ facts, reinstated, details = [] }: OutputOf<"retractAll">): void {
  const rows = details.map((fact, i) => {
    const { subject, predicate, factId } = fact;
    return [i < facts.length ? "retract" : "reinstate", subject, predicate, describeValue(fact), factId];
  });
  if (rows.length > 0) return printTable(["WOULD", "SUBJECT", "PREDICATE", "VALUE", "FACT"], rows);
  for (const factId of facts) print(`  ${factId}`);
  for (const factId of reinstated) print(`  ${factId} (reinstated)`);
}

function describeChanged({ facts, notes }: Changed): string {
  return count(facts.length, "fact") + (notes.length > 0 ? ` and ${count(notes.length, "note")}` : "");
}

function showRefused({ refused }: Changed): void {
  for (const { detail } of refused) printError(detail);
  if (refused.length > 0) Deno.exitCode = 1;
}
