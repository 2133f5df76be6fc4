import { type Command, z } from "../../../deps.ts";
import { Failure } from "../../../streams/base/failure.ts";
import { parseJson } from "../../../streams/base/json.ts";
import { isRefusal } from "../../../streams/base/refusal.ts";
import { readTextFile } from "../../../streams/base/text_file.ts";
import { apiOf, callNode, clientCommand, type ClientFlags, type FlagsFor, UsageError } from "../options.ts";
import { printAnswer, printError, printJson } from "../terminal.ts";
import { count } from "../../../streams/base/text.ts";
import { instant } from "../values.ts";

export function addVerify(program: Command): void {
  clientCommand(program, "seal", "print a signed statement that commits to every event of the ledger")
    .option("--tx-at <time>", "only those that were recorded by this time", instant)
    .action(async (flags: FlagsFor<"seal">) => printJson(await callNode(flags, "seal", { txAt: flags.txAt })));

  clientCommand(program, "verify <file>", "check a statement that forget or seal printed")
    .option("--key <key>", "the published key, or a file that holds it; no node is then asked")
    .option("--export <file>", "for a seal: check that this export holds exactly the sealed events")
    .action(verify);

  clientCommand(program, "signing-key", "print the key that seals and statements of erasure verify against")
    .action(async (flags: ClientFlags) => {
      const key = await callNode(flags, "signingKey", {});
      printAnswer(flags, key, key.publicKey);
    });
}

interface VerifyFlags extends ClientFlags {
  key?: string;
  export?: string;
}

/** What a valid statement says, for a person and for a program, and what its reader should know. */
interface Finding {
  summary: string;
  fields?: object;
  cautions: string[];
}

const sealStatement = z.object({ txAt: z.iso.datetime(), events: z.int(), root: z.string() });

async function verify(path: string, flags: VerifyFlags): Promise<void> {
  const { statement, publicKey, keyConfirmed } = await readSigned(path, flags);
  const seal = sealStatement.safeParse(statement).data;
  if (!seal && flags.export !== undefined) throw new UsageError(`Cannot use --export: ${path} is not a seal.`);
  const { summary, fields, cautions } = seal ? await checkSeal(seal, flags.export) : describeErasure(statement);
  printAnswer(flags, { valid: true, publicKey, keyConfirmed, ...fields }, `Valid: ${summary}. Key: ${publicKey}`);
  for (const sentence of cautions) printError(sentence);
  if (!keyConfirmed) {
    printError("Only the statement itself names that key. Give the published one with --key to prove who signed it.");
  }
}

async function readSigned(
  path: string,
  flags: VerifyFlags,
): Promise<{ statement: unknown; publicKey: string; keyConfirmed: boolean }> {
  const text = await readTextFile(path, "the statement");
  const signed = parseJson(text);
  const { statement, signature } = z.object({ statement: z.unknown(), signature: z.string() }).safeParse(signed).data ??
    {};
  const named = publicKeyOf(statement);
  if (signature === undefined || named === undefined) {
    throw new Failure(
      `Cannot verify ${path}: it is not what "ganglion forget" or "ganglion seal" prints. Give that JSON, and nothing else.`,
    );
  }
  // Of a field that comes twice only the last is parsed, while a person would read the first.
  if (stringsIn(text) !== stringsIn(JSON.stringify(signed))) {
    throw new Failure(`Cannot verify ${path}: it has a field twice, so it was changed after it was signed.`);
  }
  const published = flags.key === undefined ? await keyOfNode(flags) : await keyIn(flags.key);
  const { isSigned } = await import("../../api/jobs/statement.ts");
  if (!isSigned(statement, signature, published ?? named)) {
    const cause = (published ?? named) === named
      ? "it was changed after it was signed"
      : `it names another key than ${
        flags.key === undefined ? "the node's. If it is from another store, give --key" : "the one given"
      }`;
    throw new Failure(`Cannot verify ${path}: ${cause}.`);
  }
  return { statement, publicKey: named, keyConfirmed: published !== null };
}

async function checkSeal(seal: z.infer<typeof sealStatement>, path: string | undefined): Promise<Finding> {
  const sealed = `${count(seal.events, "event")} up to ${seal.txAt}`;
  if (path === undefined) {
    return {
      summary: `a seal of ${sealed}`,
      cautions: ["Only its signature was checked. Give --export to check a ledger."],
    };
  }
  const { compareWithSeal } = await import("../../formats/ledger/sealed_export.ts");
  const found = await compareWithSeal(path, { ...seal, txAt: Date.parse(seal.txAt) });
  if (isRefusal(found)) throw new Failure(`Cannot verify ${path} against the seal: ${found.message}.`);
  return {
    summary: `${path} holds exactly the ${sealed} that the seal names`,
    fields: { txAt: seal.txAt, events: seal.events, ...found },
    cautions: [
      ...found.erased > 0 ? [`A value was forgotten in ${found.erased} of them.`] : [],
      ...found.later > 0 ? [`The seal says nothing of its ${count(found.later, "later event")}.`] : [],
    ],
  };
}

function describeErasure(statement: unknown): Finding {
  const ids = z.array(z.unknown()).catch([]);
  const known = z.looseObject({
    facts: ids,
    notes: ids,
    remaining: z.array(z.object({ kind: z.string() })).catch([]),
    unreached: z.array(z.string()).catch([]),
  });
  const { facts, notes, remaining, unreached, time, actor } = known.parse(statement);
  return {
    summary: `${describeErased(facts, notes)}, erased by ${time} at the request of ${actor}`,
    cautions: [...remaining.length > 0 ? [`These copies remained: ${describeCopies(remaining)}.`] : [], ...unreached],
  };
}

function stringsIn(json: string): number {
  return json.replaceAll(/\\./g, "").split('"').length >> 1;
}

export function describeErased(facts: unknown[], notes: unknown[]): string {
  return `${count(facts.length, "fact")} and ${count(notes.length, "revision")} of notes`;
}

export function describeCopies(copies: { kind: string }[]): string {
  return Array.from(Map.groupBy(copies, ({ kind }) => kind), ([kind, { length }]) => `${kind} ${length}`).join(", ");
}

/** Null unless a node answers. */
async function keyOfNode(flags: ClientFlags): Promise<string | null> {
  const api = await apiOf(flags);
  const signal = AbortSignal.timeout(2_000);
  return await api.call("signingKey", {}, { signal }).then(({ publicKey }) => publicKey, () => null);
}

async function keyIn(given: string): Promise<string> {
  const isKey = (text: unknown): text is string => typeof text === "string" && /^[A-Za-z0-9+/]{43}=$/.test(text);
  if (isKey(given)) return given;
  const text = (await readTextFile(given, "the key")).trim();
  const key = [text, publicKeyOf(parseJson(text))].find(isKey);
  if (key === undefined) {
    throw new Failure(`Cannot use the key ${given}: it is not what "ganglion signing-key" prints.`);
  }
  return key;
}

function publicKeyOf(json: unknown): string | undefined {
  return z.object({ publicKey: z.string() }).safeParse(json).data?.publicKey;
}
