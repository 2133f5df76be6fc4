import { type NoteState, noteStates } from "../../../actors/ledger/model/note_lifecycle.ts";
import type { NoteType } from "../../../actors/ledger/model/note.ts";
import { Argument, type Command } from "../../../deps.ts";
import { decodeText, readSmallFile } from "../../../streams/base/text_file.ts";
import type { InputOf, OutputOf } from "../../client/api.ts";
import { callNode, type FlagsFor, type Given, UsageError } from "../options.ts";
import { printAnswer, printError } from "../terminal.ts";
import { repeated } from "../values.ts";
import { noteCommand, typeOption } from "./notes_shared.ts";

type ChangeFlags = FlagsFor<"closeNote">;

interface WriteFlags extends ChangeFlags {
  file?: string;
  type?: NoteType;
  cause?: string[];
  causes: boolean;
  parent?: string | false;
  derivedFrom?: string[];
}

const changes = [
  ["close", "closeNote", "close a goal, a task or a question", "closed"],
  ["reopen", "reopenNote", "open a closed one again", "open"],
  ["trash", "trashNote", "put a note in the trash", "in the trash"],
  ["restore", "restoreNote", "take a note out of the trash, as an active one", "out of the trash"],
] as const;

export function addNoteWrites(group: Command): void {
  changeCommand(group, "write", "write a new note, or a new text for one", "[text]")
    .option("--file <file>", "take the text from this file, or with - from standard input")
    .addOption(typeOption("what it is (default: as it was, or note)"))
    .option("--cause <name>", "a note that led to this one; repeatable", repeated)
    .option("--no-causes", "drop the causes that it had")
    .option("--parent <name>", "the note that this is part of")
    .option("--no-parent", "drop the parent that it had")
    .option("--derived-from <id>", "a fact or a revision that this relies on; repeatable", repeated)
    .action(writeCommand);

  changeCommand(group, "transition", "take a note one step through its lifecycle")
    .addArgument(new Argument("<state>", "the state to go to").choices(noteStates))
    .option("--reason <text>", "why")
    .action(async (subject: string, name: string, state: NoteState, flags: ChangeFlags) => {
      const request = { ...changeOf(subject, name, flags), state };
      show(await callNode(flags, "transitionNote", request), name, state, flags);
    });

  for (const [command, operation, description, outcome] of changes) {
    changeCommand(group, command, description)
      .option("--reason <text>", "why")
      .action(async (subject: string, name: string, flags: ChangeFlags) => {
        show(await callNode(flags, operation, changeOf(subject, name, flags)), name, outcome, flags);
      });
  }
}

function changeCommand(...parts: Parameters<typeof noteCommand>): Command {
  return noteCommand(...parts)
    .option("--if-revision <id>", "only if this is its current revision")
    .option("--idempotency-key <key>", "makes the command safe to repeat");
}

function changeOf(subject: string, name: string, { space, reason, ifRevision }: ChangeFlags): InputOf<"closeNote"> {
  return { subject, name, space, reason, ifRevision };
}

async function writeCommand(subject: string, name: string, typed: Given, flags: WriteFlags): Promise<void> {
  const { space, type, derivedFrom, ifRevision } = flags;
  const links = {
    causes: flags.cause ?? (flags.causes ? undefined : []),
    parent: flags.parent === false ? null : flags.parent,
  };
  const note = { subject, name, space, text: await textOf(typed, flags.file), type, ...links, derivedFrom, ifRevision };
  const event = await callNode(flags, "writeNote", note);
  printAnswer(flags, event, `Wrote the ${event.type} ${name} (revision ${event.revisionId})`);
  if (event.state !== "active") printError(`It is still ${event.state}. Use notes transition to make it active.`);
}

async function textOf(typed: Given, file: Given): Promise<string> {
  if (file === undefined && typed !== undefined) return typed;
  if (file === undefined || typed !== undefined) {
    throw new UsageError("Cannot write the note: it needs one text. Give it after the name, or with --file.");
  }
  const bytes = file === "-"
    ? await new Response(Deno.stdin.readable).bytes()
    : await readSmallFile(file, "the note's text from");
  return await decodeText(bytes, "the note's text");
}

function show(answer: OutputOf<"closeNote">, name: string, outcome: string, flags: ChangeFlags): void {
  printAnswer(flags, answer, `${name} ${answer.changed ? "is now" : "was already"} ${outcome}`);
}
