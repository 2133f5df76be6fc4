import type { EventView, Fact } from "../../../actors/ledger/facts/views.ts";
import { type Command, Option } from "../../../deps.ts";
import {
  apiOf,
  callNode,
  clientCommand,
  type ClientFlags,
  either,
  type FlagsFor,
  type Given,
  pageSize,
  required,
  UsageError,
} from "../options.ts";
import { type TableFlags, withTableFlags, writeTable } from "../table_output.ts";
import { printError, printJson, printTable } from "../terminal.ts";
import { valueOf } from "../../../streams/base/json.ts";
import { safeJson } from "../../../streams/base/text.ts";
import { finite, instant, integer } from "../values.ts";

type Page = { facts: Fact[]; cursor: string | null };
type QueryFlags = ClientFlags & TableFlags & { limit?: number };

export function addFactQueries(program: Command): void {
  queryCommand(program, "facts", "show what is believed, or was at some moment")
    .option("--valid-at <time>", "true at this time (default: --tx-at, or else now)", instant)
    .option("--actor <actor>", "only facts that this actor wrote")
    .addOption(new Option("--trust <trust>", "only facts of this trust").choices(["attested", "claimed"]))
    .option("--contains <text>", "only values that hold this text")
    .option("--gt <number>", "only numbers above this", finite)
    .option("--lt <number>", "only numbers below this", finite)
    .option("--equals <value>", "only this value: JSON, or else text")
    .action(async (first: Given, second: Given, flags: FlagsFor<"factsAsOf"> & { equals?: string }) => {
      const { space, actor, trust, contains, gt, lt, validAt, txAt } = flags;
      const equals = flags.equals === undefined ? undefined : valueOf(flags.equals);
      const subject = either("subject", flags.subject, first);
      const predicate = either("predicate", flags.predicate, second);
      const query = { subject, predicate, space, actor, trust, contains, gt, lt, equals, validAt, txAt };
      await showFacts((await apiOf(flags)).pages("factsAsOf", { ...query, limit: pageSize(flags) }), flags);
    });

  queryCommand(program, "timeline", "show each stretch in which a predicate had a value")
    .option("--subjects <glob>", "all subjects that match; the only argument is then the predicate")
    .option("--timeline-id <id>", "only this timeline")
    .option("--from <time>", "only stretches that last beyond this time", instant)
    .option("--to <time>", "only stretches that start before this time", instant)
    .action(async (first: Given, second: Given, flags: FlagsFor<"timeline">) => {
      const { subjects, space, timelineId, txAt, from, to } = flags;
      if (subjects !== undefined && (flags.subject ?? second) !== undefined) {
        throw new UsageError("Cannot show the timeline: give either a subject or --subjects.");
      }
      const subject = subjects === undefined ? required("subject", flags.subject, first) : undefined;
      const predicate = required("predicate", flags.predicate, subjects === undefined ? second : first);
      const query = { subject, subjects, predicate, space, timelineId, txAt, from, to, limit: pageSize(flags) };
      await showFacts((await apiOf(flags)).pages("timeline", query), flags);
    });

  clientCommand(program, "history <factId>", "show every event that touched a fact")
    .action(async (factId: string, flags: ClientFlags) => {
      const { events } = await callNode(flags, "factHistory", { factId });
      if (flags.json) printJson({ events });
      else printTable(["RECORDED", "EVENT", "FACT", "ACTOR", "WHAT"], events.map(historyRow));
    });
}

function queryCommand(program: Command, name: string, description: string): Command {
  return withTableFlags(clientCommand(program, `${name} [subject] [predicate]`, description))
    .option("--subject <subject>", "the same as the first argument")
    .option("--predicate <predicate>", "the same as the second argument")
    .option("--space <space>", "only this space")
    .option("--tx-at <time>", "as known at this time (default: now)", instant)
    .option("--limit <n>", "at most this many", integer(1));
}

async function showFacts(pages: AsyncIterable<Page>, flags: QueryFlags): Promise<void> {
  let answer: Page = { facts: [], cursor: null };
  for await (const page of pages) {
    answer = { ...page, facts: answer.facts.concat(page.facts).slice(0, flags.limit) };
    if (answer.facts.length === flags.limit) break;
  }
  const { facts } = answer;
  if (flags.json) return printJson(answer);
  if (flags.csv || flags.parquet) return await writeTable("factsAsOf", [answer], flags);
  if (facts.length === 0) return printError("No facts.");
  const hasSpaces = facts.some(({ space }) => space !== "default");
  const row = (fact: Fact): string[] => {
    const { subject, predicate, space, validFrom, validTo, factId } = fact;
    return [subject, predicate, ...hasSpaces ? [space] : [], describeValue(fact), validFrom, validTo ?? "-", factId];
  };
  printTable(["SUBJECT", "PREDICATE", ...hasSpaces ? ["SPACE"] : [], "VALUE", "FROM", "TO", "FACT"], facts.map(row));
}

function historyRow(event: EventView): string[] {
  const { actor } = "fact" in event ? event.fact : event;
  return [event.txTime, event.kind, idOf(event), actor, describeEvent(event)];
}

/** The fact that an event is about, or for a note the event itself. */
export function idOf(event: EventView): string {
  return "fact" in event ? event.fact.factId : event.kind === "note" ? event.eventId : event.factId;
}

export function describeValue({ value, forgotten }: Pick<Fact, "value" | "forgotten">): string {
  return forgotten ? "(forgotten)" : safeJson(value);
}

export function describeEvent(event: EventView): string {
  if (event.kind === "note") return `${event.subject} ${event.name}: ${event.change}`;
  if ("reason" in event) return `${event.subject} ${event.predicate ?? "(a note)"}, because ${safeJson(event.reason)}`;
  const { subject, predicate, validFrom, validTo } = event.kind === "end" ? event : event.fact;
  const value = event.kind === "end" ? "" : ` = ${describeValue(event.fact)}`;
  return `${subject} ${predicate}${value} from ${validFrom}${validTo ? ` to ${validTo}` : ""}`;
}
