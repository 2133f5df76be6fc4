import type { NoteEventView, NoteHeader } from "../../../actors/ledger/notes/views.ts";
import { type Command, Option } from "../../../deps.ts";
import type { InputOf } from "../../client/api.ts";
import { upTo } from "../../client/up_to.ts";
import { apiOf, callNode, clientCommand, either, type FlagsFor, type Given, pageSize } from "../options.ts";
import { print, printError, printJson, printTable, write } from "../terminal.ts";
import { count, inert, safeJson } from "../../../streams/base/text.ts";
import { instant, integer } from "../values.ts";
import { describeState, noteCommand, type NoteFlags, printNotes, typeOption } from "./notes_shared.ts";

type FilterFlags = FlagsFor<"listNotes"> & FlagsFor<"notesTimeline"> & { open?: boolean };

export function addNoteReads(group: Command): void {
  filterCommand(group, "list [subject]", "show the notes that are not archived, by name", { isDefault: true })
    .option("--include-archived", "also those that are archived")
    .option("--trashed", "the trash instead")
    .option("--tx-at <time>", "as they stood at this time (default: now)", instant)
    .action(async (subject: Given, flags: FilterFlags) => {
      const { includeArchived, trashed, txAt } = flags;
      const query = { ...filterOf(flags, subject), includeArchived, trashed, txAt };
      const notes = await upTo(flags.limit, (await apiOf(flags)).items("listNotes", query));
      if (flags.json) printJson({ notes });
      else printNotes(notes);
    });

  filterCommand(group, "search <words...>", "show the notes that best match some words")
    .option("--all", "only notes that have all of the words")
    .option("--tx-at <time>", "as they stood at this time (default: now)", instant)
    .action(async (words: string[], flags: FilterFlags & { all?: boolean }) => {
      const query = { ...filterOf(flags), limit: flags.limit, txAt: flags.txAt, query: words.join(" ") };
      const found = await callNode(flags, "searchNotes", { ...query, match: flags.all ? "all" : "any" });
      if (flags.json) return printJson(found);
      printNotes(found.notes, ["SCORE", ({ score }) => score.toFixed(2)]);
      if (found.total > found.notes.length) printError(`These are the best of ${count(found.total, "note")}.`);
    });

  filterCommand(group, "timeline [subject]", "show the notes in the order in which they were last written")
    .option("--from <time>", "only those written from this time on", instant)
    .option("--to <time>", "only those written before this time", instant)
    .action(async (subject: Given, flags: FilterFlags) => {
      const query = { ...filterOf(flags, subject), from: flags.from, to: flags.to };
      const notes = await upTo(flags.limit, (await apiOf(flags)).items("notesTimeline", query));
      if (flags.json) printJson({ notes });
      else printNotes(notes, ["WRITTEN", ({ writtenAt }) => writtenAt]);
    });

  noteCommand(group, "read", "print a note's text, even if it is archived")
    .option("--include-trashed", "even if it is in the trash")
    .option("--tx-at <time>", "as it stood at this time (default: now)", instant)
    .action(readCommand);

  noteCommand(group, "chain", "show what led to a note")
    .option("--effects", "what it led to instead")
    .option("--depth <n>", "follow at most this many links", integer(1))
    .action(async (subject: string, name: string, flags: NoteFlags & { effects?: boolean; depth?: number }) => {
      const { space, depth, effects } = flags;
      const query = { subject, space, name, depth, direction: effects ? "effects" : "causes" } as const;
      const chain = await callNode(flags, "noteChain", query);
      if (flags.json) return printJson(chain);
      printNotes(chain.notes, [effects ? "FOLLOWS FROM" : "LED TO", ({ via }) => via]);
      if (chain.truncated) printError("The chain goes on. Ask again from one of its last notes.");
    });

  noteCommand(group, "family", "show a note's parents and children").action(familyCommand);

  noteCommand(group, "history", "show every change to a note")
    .action(async (subject: string, name: string, flags: NoteFlags) => {
      const events = await (await apiOf(flags)).all("noteHistory", { subject, name, space: flags.space });
      if (flags.json) printJson({ events });
      else printTable(["RECORDED", "CHANGE", "STATE", "EVENT", "ACTOR", "WHAT"], events.map(historyRow));
    });

  clientCommand(group, "stats [subject]", "count the notes, with those that are archived")
    .option("--space <space>", "only this space")
    .action(async (subject: Given, flags: NoteFlags) => {
      const counts = await callNode(flags, "noteStatistics", { subject, space: flags.space });
      if (flags.json) return printJson(counts);
      const { total, byType, byState, closed, forgotten, trashed } = counts;
      print(`${total} in all: ${Object.entries(byType).map(([type, n]) => count(n, type)).join(", ")}.`);
      print(`${Object.entries(byState).map(([state, n]) => `${n} ${state}`).join(", ")}.`);
      print(`${closed} closed, ${forgotten} forgotten, and ${trashed} more in the trash.`);
    });
}

function filterCommand(...parts: Parameters<typeof clientCommand>): Command {
  return clientCommand(...parts)
    .option("--subject <subject>", "only this subject")
    .option("--space <space>", "only this space")
    .addOption(typeOption("only this type"))
    .addOption(new Option("--open", "only what is not closed").conflicts("closed"))
    .option("--closed", "only what is closed")
    .addOption(new Option("--trust <trust>", "only notes of this trust").choices(["attested", "claimed"]))
    .option("--limit <n>", "at most this many", integer(1));
}

function filterOf(flags: FilterFlags, subjectArgument?: string): Omit<InputOf<"notesTimeline">, "from" | "to"> {
  const { space, type, trust } = flags;
  const subject = either("subject", flags.subject, subjectArgument);
  const closed = flags.open ? false : flags.closed;
  return { subject, space, type, trust, closed, limit: pageSize(flags) };
}

async function readCommand(subject: string, name: string, flags: FlagsFor<"readNote">): Promise<void> {
  const { space, includeTrashed, txAt } = flags;
  const note = await callNode(flags, "readNote", { subject, space, name, includeTrashed, txAt });
  if (flags.json) return printJson(note);
  if (describeState(note) !== "active") printError(`This ${note.type} is ${describeState(note)}.`);
  if (note.text === null) return printError("Its text was forgotten.");
  // A file or a pipe gets the text as it is.
  const text = Deno.stdout.isTerminal() ? note.text.replaceAll("\r\n", "\n").replaceAll(/[^\n\t]+/g, inert) : note.text;
  write(text.endsWith("\n") ? text : `${text}\n`);
}

async function familyCommand(subject: string, name: string, flags: NoteFlags): Promise<void> {
  const pages = await Array.fromAsync((await apiOf(flags)).pages("noteFamily", { subject, name, space: flags.space }));
  const [parents, children] = [pages[0]?.parents ?? [], pages.flatMap((page) => page.children)];
  if (flags.json) return printJson({ parents, children });
  if (parents.length + children.length === 0) return printError("No parent, and no children.");
  const row = (kin: string, note: NoteHeader): string[] => [kin, note.name, note.type, describeState(note)];
  printTable(["KIN", "NAME", "TYPE", "STATE"], [
    ...parents.map((note, i) => row(i === 0 ? "parent" : "ancestor", note)).reverse(),
    ...children.map((note) => row("child", note)),
  ]);
}

const historyCharsMax = 80;

function historyRow({ txTime, change, state, eventId, actor, text, reason }: NoteEventView): string[] {
  const written = text && (text.length > historyCharsMax ? `${text.slice(0, historyCharsMax).toWellFormed()}…` : text);
  const what = reason === undefined ? written ?? "" : `because ${safeJson(reason)}`;
  return [txTime, change, state, eventId, actor, text === null ? "(forgotten)" : what];
}
