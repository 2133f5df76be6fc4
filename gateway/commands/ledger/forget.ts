import { type Command, Option } from "../../../deps.ts";
import { Failure } from "../../../streams/failure.ts";
import { readTextFile } from "../../../streams/text_file.ts";
import { apiOf, clientCommand, type ClientFlags, duration, instant, UsageError } from "../options.ts";
import { count, inert, print, printError, safeJson } from "../terminal.ts";

interface ForgetFlags extends ClientFlags {
  reason: string;
  subject?: string;
  body?: string;
  space?: string;
  before?: number;
  olderThan?: number;
}

export function addErasure(program: Command): void {
  clientCommand(program, "forget [factId]", "destroy values for good, and print a signed statement of which went")
    .requiredOption("--reason <text>", "why; it goes into the statement")
    .option("--subject <subject>", "all facts and notes of this subject, in place of one fact")
    .option("--body <body>", "this body's stimuli, sessions and stores, and the facts that its cognets wrote")
    .option("--space <space>", "all in this space, up to --before or --older-than; or narrows --subject")
    .option("--before <time>", "only what was recorded before this time", instant)
    .addOption(
      new Option("--older-than <duration>", "the same by age, such as 90d").argParser(duration).conflicts("before"),
    )
    .action(async (factId: string | undefined, flags: ForgetFlags) => {
      const { reason, subject, body, space, olderThan } = flags;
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
      const signed = await (await apiOf(flags)).call("forget", { factId, subject, body, space, before, reason });
      print(safeJson(signed));
      const { facts, notes } = signed.statement;
      const what = tally(facts, notes);
      if (body !== undefined) printError(`Forgot any stimuli, sessions and stores of that body, and ${what}.`);
      else if (facts.length + notes.length > 0) printError(`Forgot ${what}.`);
      else printError("No fact or note matched, so the statement names none. Check the spelling and the time.");
    });

  clientCommand(program, "verify <file>", "check the signature of a statement that forget printed")
    .option("--key <key>", "the published key, or a file that holds it; no node is then asked")
    .action(verify);

  clientCommand(program, "signing-key", "print the key that statements of erasure verify against")
    .action(async (flags: ClientFlags) => {
      const key = await (await apiOf(flags)).call("signingKey", {});
      print(flags.json ? safeJson(key) : key.publicKey);
    });
}

async function verify(path: string, flags: ClientFlags & { key?: string }): Promise<void> {
  const { statement, signature } = Object(parsed(await readTextFile(path, "the statement")));
  const named = Object(statement).publicKey;
  if (typeof signature !== "string" || typeof named !== "string") {
    throw new Failure(`Cannot verify ${path}: it is not what "ganglion forget" prints.`);
  }
  const published = flags.key === undefined ? await keyOfNode(flags) : await keyIn(flags.key);
  const { isSigned } = await import("../../governance/statement.ts");
  if (!isSigned(statement, signature, published ?? named)) {
    const cause = (published ?? named) === named
      ? "it was changed after it was signed"
      : `it names another key than ${
        flags.key === undefined ? "the node's. If it is from another store, give --key" : "the one given"
      }`;
    throw new Failure(`Cannot verify ${path}: ${cause}.`);
  }
  const { facts = [], notes = [], time, actor } = statement;
  const what = tally(facts, notes);
  if (flags.json) print(safeJson({ valid: true, publicKey: named, keyConfirmed: published !== null }));
  else print(inert(`Valid: ${what}, erased by ${time} at the request of ${actor}. Key: ${named}`));
  if (published === null) {
    printError("Only the statement itself names that key. Give the published one with --key to prove who signed it.");
  }
}

function tally(facts: unknown[], notes: unknown[]): string {
  return `${count(facts.length, "fact")} and ${count(notes.length, "revision")} of notes`;
}

/** Null unless a node answers. */
async function keyOfNode(flags: ClientFlags): Promise<string | null> {
  const key = await (await apiOf(flags)).call("signingKey", {}, { signal: AbortSignal.timeout(2_000) }).catch(() =>
    null
  );
  return key?.publicKey ?? null;
}

async function keyIn(given: string): Promise<string> {
  const isKey = (text: unknown): text is string => typeof text === "string" && /^[A-Za-z0-9+/]{43}=$/.test(text);
  if (isKey(given)) return given;
  const text = (await readTextFile(given, "the key")).trim();
  const key = [text, Object(parsed(text)).publicKey].find(isKey);
  if (key === undefined) {
    throw new Failure(`Cannot use the key ${given}: it is not what "ganglion signing-key" prints.`);
  }
  return key;
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}
