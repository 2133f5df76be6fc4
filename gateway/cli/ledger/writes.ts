import type { EventView } from "../../../actors/ledger/facts/views.ts";
import type { Command } from "../../../deps.ts";
import { callNode, clientCommand, type ClientFlags, either, type FlagsFor, type Given, required } from "../options.ts";
import { valueOf } from "../../../streams/base/json.ts";
import { printAnswer } from "../terminal.ts";
import { duration, fraction, instant, repeated } from "../values.ts";
import { describeEvent, idOf } from "./facts.ts";
import type { InputOf } from "../../client/api.ts";

type WriteFlags = Omit<FlagsFor<"setFact">, "value"> & { value?: string; text?: boolean };

export function addFactWrites(program: Command): void {
  valueCommand(program, "set", "write a value to a predicate's default timeline")
    .option("--ttl <duration>", "believe nothing once this long has passed, such as 15m", duration)
    .action(async (subject: Given, predicate: Given, value: Given, flags: WriteFlags & { ttl?: number }) => {
      const fact = { ...contentOf(flags, subject, predicate, value), ttlMs: flags.ttl };
      showWrite(await callNode(flags, "setFact", fact), flags);
    });

  valueCommand(program, "assert", "start a new timeline with a fact, or continue one")
    .option("--supersedes <factId>", "the fact that this one replaces")
    .action(
      async (subject: Given, predicate: Given, value: Given, flags: WriteFlags & { supersedes?: string }) => {
        const fact = { ...contentOf(flags, subject, predicate, value), supersedes: flags.supersedes };
        showWrite(await callNode(flags, "assertFact", fact), flags);
      },
    );

  writeCommand(program, "end [subject] [predicate]", "say that a value stopped being true")
    .option("--fact-id <factId>", "end this fact's timeline, in place of the default one")
    .action(async (subject: Given, predicate: Given, flags: WriteFlags & { factId?: string }) => {
      const { factId, space, validFrom, validTo } = flags;
      const given = factId === undefined ? required : either;
      const topic = {
        subject: given("subject", flags.subject, subject),
        predicate: given("predicate", flags.predicate, predicate),
      };
      showWrite(await callNode(flags, "endFact", { ...topic, factId, space, validFrom, validTo }), flags);
    });
}

function writeCommand(program: Command, usage: string, description: string): Command {
  return clientCommand(program, usage, description)
    .option("--subject <subject>", "the same as the first argument")
    .option("--predicate <predicate>", "the same as the second argument")
    .option("--space <space>", "the space (default: default)")
    .option("--valid-from <time>", "from when (default: now)", instant)
    .option("--valid-to <time>", "until when, which makes it a correction of that period", instant)
    .option("--idempotency-key <key>", "makes the command safe to repeat");
}

function valueCommand(program: Command, name: string, description: string): Command {
  return writeCommand(program, `${name} [subject] [predicate] [value]`, description)
    .option("--value <value>", "the same as the third argument: JSON, or else text")
    .option("--text", "take the value as text, even if it looks like JSON")
    .option("--confidence <n>", "from 0 to 1", fraction)
    .option("--derived-from <factId>", "a fact that this one relies on; repeatable", repeated);
}

function contentOf(flags: WriteFlags, subject: Given, predicate: Given, value: Given): InputOf<"setFact"> {
  const { space, validFrom, validTo, confidence, derivedFrom } = flags;
  const topic = {
    subject: required("subject", flags.subject, subject),
    predicate: required("predicate", flags.predicate, predicate),
  };
  const typed = required("value", flags.value, value);
  return { ...topic, value: flags.text ? typed : valueOf(typed), space, validFrom, validTo, confidence, derivedFrom };
}

const verbs = { assert: "Asserted", set: "Set", end: "Ended", retract: "Retracted" };

export function showWrite(event: EventView & { kind: keyof typeof verbs }, flags: ClientFlags): void {
  printAnswer(flags, event, `${verbs[event.kind]} ${describeEvent(event)} (fact ${idOf(event)})`);
}
