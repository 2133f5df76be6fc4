import { blobUri } from "../../../actors/cognet/records/session_log.ts";
import { formatTime } from "../../../streams/base/time.ts";
import { type Command, InvalidArgumentError, Option } from "../../../deps.ts";
import { Failure, Unavailable } from "../../../streams/base/failure.ts";
import { hashOf } from "../../../streams/base/hash.ts";
import type { Api } from "../../client/api.ts";
import type { Feed } from "../../client/feed_rows.ts";
import { type Mapping, readMapping } from "../../formats/recordings/mapping_file.ts";
import type { Recording } from "../../formats/recordings/recording.ts";
import type { ReadOptions } from "../../formats/recordings/source.ts";
import { dateOrders } from "../../formats/recordings/time/calendar.ts";
import { timeUnits } from "../../formats/recordings/time/count.ts";
import { apiOf, asUsage, clientCommand, type ClientFlags } from "../options.ts";
import { print, printError, printJson, progressBar, write } from "../terminal.ts";
import { count, safeJson } from "../../../streams/base/text.ts";
import { pairs, positive, repeated } from "../values.ts";
import { adviceAfter, adviceBefore } from "./feed_advice.ts";
import { describeParked, watchParked } from "./feed_parked.ts";
import { summaryOf } from "./feed_summary.ts";

/** The flags that decide what a file says. */
export interface ReadFlags extends Omit<ReadOptions, "profiles" | "topics"> {
  profile?: Map<string, string>;
  topic?: string[];
}

interface FeedFlags extends ClientFlags, ReadFlags {
  speed?: number;
  lockstep?: "on" | "off";
  declare?: string[];
  strict?: boolean;
  dryRun?: boolean;
}

export function addFeed(program: Command): void {
  const summary = "publish recordings, merged by time: tables, JSON, Parquet, line protocol or robots' bags";
  withReadFlags(clientCommand(program, "feed <files...>", summary))
    .option("--speed <n>", "play it n times faster than it was recorded (default: max)", speed)
    .addOption(
      new Option(
        "--lockstep <mode>",
        "keep the bodies in step (default: if a cognet reads, watches, sends or listens for refusals)",
      )
        .choices(["on", "off"]),
    )
    .addOption(declareOption())
    .option("--strict", "exit with 1 if any tick is parked")
    .option("--dry-run", "print the stimuli as JSON Lines, without a node")
    .action(feed);
}

export function declareOption(): Option {
  return new Option("--declare <id>", "a body without readings that joins the run, such as a floor; repeatable")
    .argParser(repeated);
}

export function withReadFlags(command: Command): Command {
  command
    .option("--body <id>", "the body (default: the file's name)")
    .option("--profile <column=profile>", "what a column senses, such as Light=illuminance; repeatable", pairs)
    .option("--time <columns>", "where the time is; for MCAP, log or header");
  return withValueFlags(command)
    .option("--sheet <name>", "for a workbook: the sheet to read (default: the first with a table)")
    .option("--topic <topic>", "for MCAP: read only this topic; repeatable", repeated);
}

/** The flags that mean the same for a file and for a device's payloads. */
export function withValueFlags(command: Command): Command {
  return command
    .option("--body-column <column>", "the columns or fields that name each record's body")
    .option("--layout <file>", "a JSON file that says where the time, name and value are", layout)
    .addOption(new Option("--decimal <mark>", "the decimal mark").choices(["point", "comma"]))
    .option("--tz <zone>", "the zone of times that have none (default: UTC)", zone)
    .addOption(new Option("--time-unit <unit>", "what a time written as a number counts").choices(timeUnits))
    .addOption(new Option("--date-order <order>", "the order of day, month and year").choices(dateOrders))
    .option("--missing <value>", "a value that means no reading, such as -200; repeatable", repeated);
}

function speed(text: string): number {
  return text === "max" ? Infinity : positive(text);
}

function layout(file: string): Mapping {
  return asUsage(() => readMapping(file));
}

function zone(text: string): string {
  try {
    Temporal.Now.zonedDateTimeISO(text);
    return text;
  } catch {
    throw new InvalidArgumentError("Give a zone such as Europe/Paris, or an offset such as +02:00.");
  }
}

/** Reads a file through once, and says on standard error what was guessed and what is skipped. */
export async function openAndReport(
  file: string,
  flags: ReadFlags,
): Promise<{ recording: Recording; options: ReadOptions }> {
  const { body, bodyColumn, tz, time, timeUnit, dateOrder, decimal, missing, profile: profiles, topic: topics } = flags;
  const options = {
    body,
    bodyColumn,
    tz,
    time,
    timeUnit,
    dateOrder,
    decimal,
    missing,
    profiles,
    topics,
    layout: flags.layout,
    sheet: flags.sheet,
  };
  const { openRecording } = await import("../../formats/recordings/recording.ts");
  using bar = progressBar("Reading");
  const recording = await openRecording(file, options, bar.show);
  const { skipped, samples, warnings } = recording.summary();
  printError(...recording.notices, ...warnings);
  if (skipped > 0) printError(`Skipping ${count(skipped, "row")}${skipped > samples.length ? ", among them" : ""}:`);
  for (const { line, cause } of samples) printError(`  line ${line}: ${cause}`);
  return { recording, options };
}

async function feed(files: [string, ...string[]], flags: FeedFlags): Promise<void> {
  if (flags.dryRun) {
    for (const file of files) await printStimuli((await openAndReport(file, flags)).recording);
    return;
  }
  const api = await apiOf(flags);
  // A large file takes a while to read, so a node that isn't there is found out first.
  await api.call("recordingProgress", { key: "-", body: flags.body ?? "-" }).catch((error) => {
    if (error instanceof Unavailable) throw error;
  });
  const parkedSince = await watchParked(api, flags.strict ?? false);
  const { publishRecordings } = await import("../../client/publish_recording.ts");
  const [first, ...others] = files;
  const prepare = (file: string): Promise<Feed> => prepareFeed(api, file, flags, others.length > 0);
  const feeds: [Feed, ...Feed[]] = [await prepare(first)];
  for (const file of others) feeds.push(await prepare(file));

  using bar = progressBar("Feeding");
  const { stimuli, repeated, lockstep } = await publishRecordings(api, feeds, {
    followers: flags.declare,
    lockstep: flags.lockstep && flags.lockstep === "on",
    speed: flags.speed,
    onProgress: bar.show,
  }).catch((error) => {
    if (!(error instanceof Unavailable)) throw error;
    const names = files.join(", ");
    throw new Failure(
      `Cannot finish feeding ${names}: the node went away. Feed it again, and it goes on where it stopped.`,
    );
  });
  bar[Symbol.dispose]();

  const recordings = feeds.map(({ recording }) => recording);
  const bodies = [...new Set(recordings.flatMap(({ bodies }) => bodies.map(({ id }) => id)))];
  for (const [i, each] of recordings.entries()) {
    printError(...others.length ? [`${files[i]}:`] : [], ...summaryOf(each));
  }
  printError(...await adviceAfter(api, bodies, stimuli === 0));
  const parked = await parkedSince?.(bodies, lockstep);
  printError(...describeParked(parked ?? []));
  if (flags.strict && parked?.length) Deno.exitCode = 1;
  const rows = recordings.reduce((sum, { rowCount }) => sum + rowCount, 0);
  const skipped = recordings.reduce((sum, { summary }) => sum + summary().skipped, 0);
  const failed = parked?.[0] && { parked: parked.length, firstParked: parked[0] };
  const report = { rows, stimuli, repeated, skipped, bodies, lockstep: lockstep || undefined, ...failed };
  if (flags.json) return printJson(report);
  const target = bodies.length === 1 ? `the body ${bodies.join()}` : count(bodies.length, "body", "bodies");
  const share = `${stimuli === 0 ? "all" : "the first"} ${repeated.toLocaleString("en-US")}`;
  const earlier = repeated > 0 ? ` An earlier feed had brought ${share}.` : "";
  const manner = lockstep ? ", in lockstep" : "";
  print(`Fed ${count(stimuli, "stimulus", "stimuli")} from ${count(rows, "row")} to ${target}${manner}.${earlier}`);
}

async function prepareFeed(api: Api, file: string, flags: FeedFlags, isOneOfMany: boolean): Promise<Feed> {
  if (isOneOfMany) printError(`Reading ${file}.`);
  const { recording, options } = await openAndReport(file, flags);
  const { earlierFeeds } = await import("../../client/earlier_feeds.ts");
  const earlier = await earlierFeeds(api, recording, options);
  printError(...await adviceBefore(api, earlier, recording.bodies.map(({ id }) => id)));
  return { ...earlier, recording };
}

async function printStimuli(recording: Recording): Promise<void> {
  for await (const { rows } of recording.rows()) {
    const lines = rows.flat().map(({ blob, ...reading }) => {
      const ref = blob ? { uri: blobUri(hashOf(blob.bytes)), mime: blob.mime } : reading.ref;
      return `${safeJson({ ...reading, time: formatTime(reading.time), ref })}\n`;
    });
    write(lines.join(""));
  }
  printError(...summaryOf(recording));
}
