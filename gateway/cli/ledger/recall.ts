import type { NoteSummary } from "../../../actors/ledger/notes/views.ts";
import { type Command, Option } from "../../../deps.ts";
import { count, safeJson } from "../../../streams/base/text.ts";
import { callNode, clientCommand, fieldsIn, type FlagsFor } from "../options.ts";
import { print, printError, printJson } from "../terminal.ts";
import { integer } from "../values.ts";
import { describeEvent } from "./facts.ts";
import { lineOf } from "./notes_shared.ts";

export function addRecall(program: Command): void {
  clientCommand(program, "recall <subject>", "show what it takes to continue a subject's work")
    .option("--space <space>", "only this space")
    .option("--query <words>", "put first what matches these words")
    .addOption(new Option("--trust <trust>", "only what has this trust").choices(["attested", "claimed"]))
    .option("--budget <n>", "at most this many characters of items, as JSON", integer(1))
    .action(async (subject: string, flags: FlagsFor<"recall">) => {
      const pack = await callNode(flags, "recall", { ...fieldsIn(flags), subject });
      if (pack.warning) printError(pack.warning);
      if (flags.json) return printJson(pack);
      const { goals, tasks, questions, notes, facts, events, leftOut } = pack;
      const sections = [
        section("Goals", goals.items.map(noteLine), goals.total),
        section("Tasks", tasks.items.map(noteLine), tasks.total),
        section("Open questions", questions.items.map(noteLine), questions.total),
        section("Recent notes", notes.items.map(noteLine), notes.total),
        section("Facts", facts.items.map((f) => `${named(f.predicate, f.space)} = ${safeJson(f.value)}`), facts.total),
        section("Recent events", events.map((event) => `${event.kind} ${describeEvent(event)}`)),
      ].flat();
      if (sections.length > 0) print(...sections.slice(1));
      else if (!leftOut) printError("Nothing to recall.");
      if (leftOut?.facts || leftOut?.notes) {
        const predicates = leftOut.facts > 0
          ? `, such as ${leftOut.predicates.map((name) => safeJson(name)).join(", ")}`
          : "";
        printError(`Left out: ${count(leftOut.notes, "note")} and ${count(leftOut.facts, "fact")}${predicates}.`);
      }
    });
}

function section(title: string, lines: string[], total = lines.length): string[] {
  if (lines.length === 0) return [];
  const heading = total > lines.length ? `${title} (${lines.length} of ${total})` : title;
  return ["", heading, ...lines.map((line) => `  ${line}`)];
}

function noteLine(note: NoteSummary): string {
  return `${named(note.name, note.space)}: ${lineOf(note)}`;
}

function named(name: string, space: string): string {
  return space === "default" ? name : `${name} (${space})`;
}
