import type { Command } from "../../../deps.ts";
import { callNode, clientCommand, either, type FlagsFor, type Given, required } from "../options.ts";
import { printAnswer, printJson, printTable } from "../terminal.ts";
import { integer } from "../values.ts";

type Flags = FlagsFor<"changeSession">;

/** Adds a subcommand that is about one instance. */
export function instanceCommand(parent: Command, usage: string, description: string): Command {
  return clientCommand(parent, usage, description, { isAboutInstance: true })
    .requiredOption("--cognet <name>", "the cognet")
    .requiredOption("--body <id>", "the body");
}

export function addSessions(program: Command): void {
  const group = program.command("session").description("list, clear, resume or fork an instance's sessions");
  instanceCommand(group, "list", "show the sessions, oldest first").action(async (flags: Flags) => {
    const { sessions } = await callNode(flags, "listSessions", { cognet: flags.cognet, body: flags.body });
    if (flags.json) return printJson({ sessions });
    printTable(
      ["SESSION", "BEGAN", "AT", "ENTRIES", ""],
      sessions.map((
        { session, began, parent, time, entries, current },
      ) => [session, parent ? `fork of ${parent}` : began, time ?? "-", String(entries), current ? "current" : ""]),
    );
  });
  instanceCommand(group, "clear", "start a session with an empty world and log")
    .action((flags: Flags) => change("clear", undefined, flags));
  instanceCommand(group, "resume [session]", "go back to an earlier session")
    .option("--session <id>", "the same as the argument")
    .action((session: Given, flags: Flags) => change("resume", required("session", flags.session, session), flags));
  instanceCommand(group, "fork [session]", "branch off the current session, or another")
    .option("--session <id>", "the same as the argument")
    .option(
      "--at-seq <n>",
      "start with everything up to this entry and the rest of its tick (default: the last)",
      integer(0),
    )
    .action((session: Given, flags: Flags) => change("fork", either("session", flags.session, session), flags));
}

async function change(action: "clear" | "resume" | "fork", session: Given, flags: Flags): Promise<void> {
  const { cognet, body, atSeq } = flags;
  const changed = await callNode(flags, "changeSession", { cognet, body, action, session, atSeq });
  printAnswer(flags, changed, `The session is now ${changed.session}`);
}
