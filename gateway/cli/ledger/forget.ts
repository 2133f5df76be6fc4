import { type Command, Option } from "../../../deps.ts";
import { quote } from "../../../streams/base/refusal.ts";
import type { ErasurePreview, SignedErasure } from "../../client/client.ts";
import { callNode, clientCommand, type FlagsFor, type Given, UsageError } from "../options.ts";
import { print, printError, printJson, printTable } from "../terminal.ts";
import { duration, instant } from "../values.ts";
import { describeCopies, describeErased } from "./verify.ts";

export function addForget(program: Command): void {
  clientCommand(program, "forget [factId]", "destroy values for good, and print a signed statement of which went")
    .option("--reason <text>", "why; it goes into the statement")
    .option("--subject <subject>", "all facts and notes of this subject, in place of one fact")
    .option("--body <body>", "this body's stimuli, sessions and stores, and the facts that its cognets wrote")
    .option("--space <space>", "all in this space, up to --before or --older-than; or narrows --subject")
    .option("--before <time>", "only what was recorded before this time", instant)
    .addOption(
      new Option("--older-than <duration>", "the same by age, such as 90d").argParser(duration).conflicts("before"),
    )
    .option("--copies", "also the stimuli behind the values, derived facts, and outputs, worlds and stores")
    .option("--dry-run", "only list what would go, and which copies would stay")
    .action(async (factId: Given, flags: FlagsFor<"forget"> & { olderThan?: number }) => {
      const { reason, subject, body, space, olderThan, copies, dryRun } = flags;
      if (reason === undefined && !dryRun) throw new UsageError("Cannot forget: say why, with --reason TEXT.");
      if ([factId, body, subject ?? space].filter((given) => given !== undefined).length !== 1) {
        throw new UsageError("Cannot forget: name exactly one of a fact, --subject, --body and --space.");
      }
      const before = olderThan === undefined ? flags.before : Date.now() - olderThan;
      if (before !== undefined && (factId ?? body) !== undefined) {
        throw new UsageError("Cannot forget: --before and --older-than go only with --space or --subject.");
      }
      if (space !== undefined && (subject ?? before) === undefined) {
        throw new UsageError("Cannot forget: --space needs an age. Add --before TIME or --older-than DURATION.");
      }
      const request = { factId, subject, body, space, before, reason, copies };
      if (subject !== undefined && space === undefined && !dryRun) {
        const preview = await callNode(flags, "forget", { ...request, dryRun: true });
        if ("dryRun" in preview) warnOfSpaces(subject, preview);
      }
      const answer = await callNode(flags, "forget", { ...request, dryRun });
      if ("statement" in answer) return showStatement(answer);
      if (flags.json) printJson(answer);
      else showPreview(answer, body);
      if (subject !== undefined) warnOfSpaces(subject, answer);
      for (const sentence of answer.unreached ?? []) printError(sentence);
    });
}

function warnOfSpaces(subject: string, { spaces }: ErasurePreview): void {
  if (spaces.length < 2) return;
  const where = `${spaces.length} spaces: ${spaces.map(quote).join(", ")}`;
  printError(`The subject ${quote(subject)} is in ${where}. Without --space, it is erased in all of them.`);
}

function showPreview({ facts, notes, copies, remaining }: ErasurePreview, body: Given): void {
  const whole = body === undefined ? "" : "any stimuli, sessions and stores of that body, and ";
  print(`Would forget ${whole}${describeErased(facts, notes)}`);
  for (const id of [...facts, ...notes]) print(`  ${id}`);
  showCopies("These copies would go too:", copies);
  showCopies("These copies would stay, unless you add --copies:", remaining);
  if (copies.length + remaining.length === 0) print("No copy is known.");
}

function showCopies(heading: string, copies: ErasurePreview["copies"]): void {
  if (copies.length === 0) return;
  print("", heading);
  printTable(
    ["COPY", "OF", "BY", "ID"],
    copies.map(({ kind, id, subject, predicate, name, body, cognet = "", tick }) => [
      kind,
      body ?? `${subject} ${predicate ?? name}`,
      cognet,
      id ?? (tick === undefined ? "(its name is the copy)" : `in tick ${tick}`),
    ]),
  );
}

function showStatement(signed: SignedErasure): void {
  printJson(signed);
  const { request, facts, notes, copies, remaining, unreached = [] } = signed.statement;
  const what = describeErased(facts, notes);
  if (request.body !== undefined) printError(`Forgot any stimuli, sessions and stores of that body, and ${what}.`);
  else if (facts.length + notes.length > 0) printError(`Forgot ${what}.`);
  else printError("No fact or note matched, so the statement names none. Check the spelling and the time.");
  if (copies.length > 0) printError(`These copies went too: ${describeCopies(copies)}.`);
  if (remaining.length > 0) printError(`These copies remain: ${describeCopies(remaining)}. --copies takes them.`);
  for (const sentence of unreached) printError(sentence);
}
