import { namesFact, policyActions, policySchema } from "../../../actors/ledger/policy/schema.ts";
import { isRefusal, type Refusal } from "../../../streams/base/refusal.ts";
import { type Command, InvalidArgumentError, Option } from "../../../deps.ts";
import { Failure } from "../../../streams/base/failure.ts";
import type { InputOf, OutputOf } from "../../client/api.ts";
import {
  apiOf,
  callNode,
  clientCommand,
  type ClientFlags,
  fieldsIn,
  type FlagsFor,
  type Given,
  UsageError,
} from "../options.ts";
import { printAnswer, printError, printJson, write } from "../terminal.ts";
import { inert } from "../../../streams/base/text.ts";
import { readTextFile } from "../../../streams/base/text_file.ts";

type Described = InputOf<"testPolicy">;
type Author = NonNullable<Described["fact"]>;

export function addPolicy(program: Command): void {
  const group = program.command("policy").description("set, show or try out the Cedar policy that judges writes");
  clientCommand(group, "set [file]", "check a policy file, and put it in place of the one in force")
    .option("--default", "go back to the default policy")
    .action(set);
  clientCommand(group, "show", "print the policy in force")
    .option("--schema", "print the Cedar schema instead; this needs no node")
    .action(show);
  const trusts = ["attested", "claimed"];
  clientCommand(
    group,
    "test [file]",
    "say whether a write would be allowed: by a file, with no node, or else by the node",
  )
    .addOption(new Option("--action <action>", "what the write does").choices(policyActions).default("set"))
    .addOption(new Option("--trust <trust>", "the write's trust").choices(trusts).default("claimed"))
    .option("--actor <name>", "who writes")
    .option("--space <name>", "the space (default: default)")
    .option("--subject <name>", "the subject")
    .option("--predicate <name>", "the predicate")
    .option("--tier <name>", "the write's tier")
    .option(
      "--displaces <trust,tier,actor>",
      "an entry that it would displace, such as attested or claimed,user; repeatable",
      (text: string, earlier: Author[] = []) => [...earlier, author(text)],
    )
    .option(
      "--fact <trust,tier,actor>",
      "the fact that it would retract or reinstate, or the note that it would change",
      author,
    )
    .option("--future", "it is dated later than it is made")
    .option("--vouched", "an attested writer has changed that fact or note")
    .action(test);
}

function author(text: string): Author {
  const [trust, tier, ...actor] = text.split(",").map((part) => part.trim());
  if (trust === "attested" || trust === "claimed") {
    return { trust, tier: tier || undefined, actor: actor.join(",") || undefined };
  }
  throw new InvalidArgumentError(
    "Write attested or claimed, and if they matter add the tier and the actor: claimed,user,ada.",
  );
}

async function set(file: Given, flags: ClientFlags & { default?: boolean }): Promise<void> {
  if ((file === undefined) === !flags.default) {
    throw new UsageError("Cannot set the policy: give either a file or --default.");
  }
  const api = await apiOf(flags);
  const source = file === undefined ? undefined : await readTextFile(file, "the policy");
  const installed = source === undefined ? undefined : await api.call("setPolicy", { source });
  warn(installed?.warnings ?? []);
  const answer = installed ?? await api.call("resetPolicy", {});
  printAnswer(flags, answer, `Every write is now judged by ${file ?? "the default policy"}`);
}

async function show(flags: ClientFlags & { schema?: boolean }): Promise<void> {
  if (flags.schema) return flags.json ? printJson({ schema: policySchema }) : printLines(policySchema);
  const policy = await callNode(flags, "readPolicy", {});
  if (!policy.everywhere) printError("Some shards still have an earlier policy. If that lasts, set this one again.");
  if (flags.json) return printJson(policy);
  if (policy.isDefault) printError("This is the default policy.");
  printLines(policy.source);
}

async function test(file: Given, flags: FlagsFor<"testPolicy">): Promise<void> {
  const write = fieldsIn(flags);
  const { action, fact } = write;
  if (namesFact(action) !== (fact !== undefined)) {
    const fault = fact ? "takes no --fact" : "needs --fact, such as --fact attested";
    throw new UsageError(`Cannot test the policy: --action ${action} ${fault}.`);
  }
  const verdict = file === undefined ? await callNode(flags, "testPolicy", write) : await tryFile(file, write);
  if (!verdict.allowed) Deno.exitCode = 1;
  printAnswer(flags, verdict, `${verdict.allowed ? "Allowed" : "Denied"}: ${verdict.reason}`);
}

async function tryFile(file: string, write: Described): Promise<OutputOf<"testPolicy">> {
  const { check } = await import("../../../streams/base/fields.ts");
  const { policySource, warningsOf } = await import("../../api/operations/policy/installed.ts");
  const { describedWrite, tryWrite } = await import("../../api/operations/policy/trial.ts");
  const source = accepted(check(policySource, await readTextFile(file, "the policy"), `use ${file}`, "it"));
  warn(accepted(warningsOf(source, `use ${file}`)));
  return tryWrite(source, accepted(check(describedWrite, write, "test the policy")));
}

function accepted<Answer>(answer: Answer | Refusal): Answer {
  if (isRefusal(answer)) throw new Failure(answer.message);
  return answer;
}

function warn(warnings: string[]): void {
  for (const warning of warnings) printError(`Warning: ${warning}`);
}

/** Tabs are kept, so that what is printed can be edited and set again. */
function printLines(text: string): void {
  for (const line of text.trimEnd().split(/\r\n|\r|\n/)) write(`${line.split("\t").map(inert).join("\t")}\n`);
}
