import type { Command } from "../../../deps.ts";
import type { OutputOf } from "../../client/api.ts";
import { type BlastRadius, wholeBlast } from "../../client/blast.ts";
import { apiOf, callNode, clientCommand, type ClientFlags } from "../options.ts";
import { print, printError, printJson, printTable } from "../terminal.ts";
import { count, safeJson } from "../../../streams/base/text.ts";
import { integer } from "../values.ts";
import { describeValue } from "./facts.ts";

type Why = OutputOf<"whyFact">;

export function addProvenance(program: Command): void {
  clientCommand(program, "why <factId>", "show who wrote a fact, on which stimuli, and what they had read")
    .option("--limit <n>", "at most this many of the facts behind it", integer(1))
    .action(async (factId: string, flags: ClientFlags & { limit?: number }) => {
      const why = await callNode(flags, "whyFact", { factId, limit: flags.limit });
      if (flags.json) printJson(why);
      else showWhy(why);
    });

  clientCommand(program, "blast <factId>", "show all that followed from a fact, or may have")
    .action(async (factId: string, flags: ClientFlags) => {
      const blast = await wholeBlast(await apiOf(flags), factId);
      if (flags.json) printJson(blast);
      else showBlast(blast);
    });
}

function showWhy({ fact, note, receipt, stimuli, stimuliGone, truncated, recomputation, ...sources }: Why): void {
  const { id, actor, trust, txTime, version, body, session, tick } = receipt;
  print(fact ? `${fact.subject} ${fact.predicate} = ${describeValue(fact)}` : `${note?.subject}: ${note?.name}`);
  print(`Written by ${actor} (${trust}) at ${txTime}, under receipt ${id}`);
  if (body !== undefined) print(`In tick ${tick} on ${body}, session ${session}, by the code ${version}`);
  else if (version !== undefined) print(`By the code ${version}`);
  else if (session !== undefined) print(`In the session ${session}`);
  if (recomputation) print(`By the recomputation ${recomputation.recomputationId}: ${recomputation.reason}`);
  for (const { correctionId, channel, bodies, reason } of recomputation?.corrections ?? []) {
    print(`After the correction ${correctionId} of ${channel} on ${bodies}: ${reason}`);
  }
  section(
    ["STIMULUS", "TIME", "CHANNEL", "SENSED"],
    stimuli.map((
      { id, time, channel, values, content, ref },
    ) => [id, time, channel, safeJson(values ?? content ?? ref)]),
  );
  showLinked(sources);
  if (stimuliGone) printError("Some of its stimuli were trimmed or forgotten.");
  if (truncated) printError("Its writer had read more. Raise --limit to see it.");
}

function showBlast(blast: BlastRadius): void {
  const { totals, txAt, outputs, instances, sessions } = blast;
  const found = [count(totals.facts, "fact"), count(totals.notes, "note"), count(totals.outputs, "output")];
  print(`${found.join(", ")} and ${count(totals.receipts, "receipt")} had followed by ${txAt}`);
  showLinked(blast);
  section(
    ["LINK", "OUTPUT", "BODY", "TIME", "DATA", "ID"],
    outputs.map(({ link, type, body, time, data, id }) => [link, type, body, time, safeJson(data), id]),
  );
  section(["MAY STILL HOLD IT", "WHERE"], [
    ...instances.map(({ cognet, body }) => [`cognet:${cognet}`, `body ${body}`]),
    ...sessions.map(({ actor, session }) => [actor, `session ${session}`]),
  ]);
  if (blast.outputsGone) printError("There may have been more outputs: some ticks were trimmed or forgotten.");
}

function showLinked({ facts, notes }: Pick<Why, "facts" | "notes">): void {
  section(
    ["LINK", "SUBJECT", "PREDICATE", "VALUE", "ACTOR", "FACT"],
    facts.map((fact) => {
      const value = fact.kind === "end" ? "(ended)" : describeValue(fact);
      const id = fact.retracted ? `${fact.factId} (retracted)` : fact.factId;
      return [fact.link, fact.subject, fact.predicate, value, fact.actor, id];
    }),
  );
  section(
    ["LINK", "SUBJECT", "NOTE", "REVISION"],
    notes.map((note) => [note.link, note.subject, note.name, note.revisionId]),
  );
}

function section(header: string[], rows: string[][]): void {
  if (rows.length === 0) return;
  print();
  printTable(header, rows);
}
