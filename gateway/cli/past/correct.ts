import { type Command, Option } from "../../../deps.ts";
import { Failure } from "../../../streams/base/failure.ts";
import { globMatcher, onlyMatch } from "../../../streams/base/names.ts";
import { quote } from "../../../streams/base/refusal.ts";
import { count } from "../../../streams/base/text.ts";
import type { InputOf, ItemOf } from "../../client/api.ts";
import { apiOf, callNode, clientCommand, type ClientFlags, UsageError } from "../options.ts";
import { openAndReport, type ReadFlags, withReadFlags } from "../sensors/feed.ts";
import { print, printError, printJson, printTable } from "../terminal.ts";
import { finite, instant } from "../values.ts";
import { outdatedLines } from "./outdated.ts";

type Where = Pick<InputOf<"correct">, "bodies" | "channel"> & { from: number; to: number };

interface CorrectFlags extends ClientFlags, ReadFlags, Partial<Where> {
  drop?: true;
  scale?: number;
  offset?: number;
  file?: string;
  undo?: string;
  reason: string;
  dryRun?: boolean;
}

export function addCorrect(program: Command): void {
  const others = ["bodies", "channel", "from", "to", "drop", "scale", "offset", "file", "dryRun"];
  const command = clientCommand(program, "correct", "drop, scale or replace a sensor's readings in a period")
    .option("--bodies <glob>", "the bodies")
    .option("--channel <channel>", "the channel")
    .option("--from <time>", "the start of the period", instant)
    .option("--to <time>", "its end, which is not in it", instant)
    .addOption(new Option("--drop", "leave the readings out").conflicts(["scale", "offset", "file"]))
    .option("--scale <a>", "the new value is a × old + b", finite)
    .option("--offset <b>", "the same", finite)
    .addOption(new Option("--file <file>", "a recording with the right readings").conflicts(["scale", "offset"]))
    .addOption(new Option("--undo <id>", "take a correction back").conflicts(others))
    .requiredOption("--reason <text>", "why")
    .option("--dry-run", "only count the readings");
  withReadFlags(command).action((flags: CorrectFlags) =>
    flags.undo === undefined ? correct(flags) : undo(flags.undo, flags)
  );

  clientCommand(program, "corrections", "list the corrections, newest first").action(async (flags: ClientFlags) => {
    const corrections = await (await apiOf(flags)).all("listCorrections", {});
    if (flags.json) return printJson({ corrections, cursor: null });
    printTable(
      ["ID", "BODIES", "CHANNEL", "FROM", "TO", "CHANGE", "READINGS", "REASON"],
      corrections.map(correctionRow),
    );
  });
}

async function correct(flags: CorrectFlags): Promise<void> {
  const { bodies, channel, from, to, drop, scale, offset, file, reason, dryRun } = flags;
  if (bodies === undefined || channel === undefined || from === undefined || to === undefined) {
    throw new UsageError("Cannot correct the readings: give --bodies, --channel, --from and --to.");
  }
  if ((drop ?? scale ?? offset ?? file) === undefined) {
    throw new UsageError("Cannot correct the readings: say how, with --drop, --scale, --offset or --file.");
  }
  const where = { bodies, channel, from, to };
  const readings = file === undefined ? undefined : await readingsIn(file, where, flags);
  const answer = await callNode(flags, "correct", { ...where, drop, scale, offset, readings, reason, dryRun });
  if (flags.json) return printJson(answer);
  const what = `${count(answer.readings, "reading")} on ${count(answer.bodies, "body", "bodies")}`;
  if (dryRun) return print(`Would correct ${what}.`);
  print(`Corrected ${what}, as ${answer.correctionId}.`, ...outdatedLines(answer));
}

async function undo(correctionId: string, flags: CorrectFlags): Promise<void> {
  const answer = await callNode(flags, "undoCorrection", { correctionId, reason: flags.reason });
  if (flags.json) printJson(answer);
  else print(`Took the correction off ${count(answer.readings, "reading")}.`, ...outdatedLines(answer));
}

/** A file with one body or one channel needn't name it as the store does. */
async function readingsIn(
  file: string,
  { bodies, channel, from, to }: Where,
  flags: ReadFlags,
): Promise<InputOf<"correct">["readings"]> {
  const { recording } = await openAndReport(file, flags);
  const channels = new Set(recording.bodies.flatMap(({ senses }) => senses.map((sense) => sense.channel)));
  const [only = channel] = channels.size === 1 ? channels : [];
  const [matches, named] = [globMatcher(bodies), recording.bodies.length === 1 ? onlyMatch(bodies) : null];
  const readings: InputOf<"correct">["readings"] = [];
  for await (const { rows } of recording.rows()) {
    for (const { blob, ...reading } of rows.flat()) {
      const body = named ?? reading.body;
      if (reading.channel !== only || !matches(body) || reading.time < from || reading.time >= to) continue;
      if (blob) throw new Failure(`Cannot correct the readings: ${file} has pictures or sounds on ${quote(only)}.`);
      // What the store knows of the channel counts for more than what was guessed from the file.
      readings.push({ ...reading, body, channel, profile: flags.profile ? reading.profile : undefined });
    }
  }
  if (readings.length === 0) {
    const has = `It has the channels ${[...channels].slice(0, 10).join(", ")}, and the bodies ${
      recording.bodies.slice(0, 5).map(({ id }) => id).join(", ")
    }`;
    throw new Failure(
      `Cannot correct the readings: ${file} has none of these bodies and this channel in the period. ${has}.`,
    );
  }
  const leftOut = recording.readingCount - readings.length;
  if (leftOut > 0) printError(`Leaving out ${count(leftOut, "reading")} of other bodies, channels or times.`);
  return readings;
}

function correctionRow(correction: ItemOf<"listCorrections">): string[] {
  const { correctionId, bodies, channel, from, to, change, scale, offset = 0, readings, reason, undone } = correction;
  const how = change === "scale" ? `× ${scale} ${offset < 0 ? "-" : "+"} ${Math.abs(offset)}` : change;
  return [
    correctionId,
    bodies,
    channel,
    from,
    to,
    how,
    String(readings),
    undone ? `${reason} (undone: ${undone.reason})` : reason,
  ];
}
