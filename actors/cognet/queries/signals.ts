/** A body's record in order of sensed time, whatever the order in which it arrived. */

import { timeMaxMs, timeMinMs } from "../../../streams/base/time.ts";
import { Pacer } from "../../runtime/paging.ts";
import { fromStart, type TailSource } from "../../runtime/tail.ts";
import type { CognetIndex } from "../index/cognet_index.ts";
import { Facets } from "../records/facets.ts";
import { type Signal, SignalBuilder } from "../records/signal.ts";
import type { OutputView, StimulusView } from "../records/views.ts";
import { outputSource, stimulusSource } from "./tails.ts";

interface Known {
  body: string;
  txAt?: number;
}

/** When a body's record begins, and from when on it has only as many events as one plot shows well. */
export interface Extent {
  first: number;
  recent: number;
  last: number;
}

export interface SignalQueries {
  /** The last of each channel up to `validAt`. */
  readings(query: Known & { validAt?: number }): Promise<StimulusView[]>;
  extent(body: string): Promise<Extent | null>;
  signals(query: Known & { from: number; to: number; steps: number }): Promise<Signal[]>;
}

const recentEventsMax = 3_000;
/** So many rows of an index are sorted in a few milliseconds. */
const eventsAtOnce = 5_000;
const chunkItems = 250;

export function signalQueries(index: CognetIndex): SignalQueries {
  return {
    readings: (query) => lastReadings(index, query),
    extent: (body) => extentOf(index, body),
    signals: (query) => signalsOf(index, query),
  };
}

/** Ranges of a body's events by number, each without its start. The newest come first, and are mostly the latest. */
function* rangesOf({ bodies }: CognetIndex, body: string): Generator<[after: number, to: number]> {
  const trimmed = bodies.horizon(body)?.n ?? 0;
  for (let to = bodies.row(body)?.n ?? 0; to > trimmed; to -= eventsAtOnce) {
    yield [Math.max(trimmed, to - eventsAtOnce), to];
  }
}

async function lastReadings(index: CognetIndex, query: Known & { validAt?: number }): Promise<StimulusView[]> {
  const { body, txAt, validAt = timeMaxMs } = query;
  const [source, pacer] = [stimulusSource(index, { body, txAt }), new Pacer(index.db.clock)];
  const times = `SELECT n, time FROM events WHERE body = ? AND n > ? AND n <= ? AND time > ? AND time <= ?
    ORDER BY time DESC, n DESC`;
  const event = "SELECT json FROM events WHERE body = ? AND n = ?";
  const channels = [...index.bodies.channels(body)].filter(([channel]) => channel !== "");
  const found = new Map<string, { time: number; reading: StimulusView }>();
  const timeOf = (channel: string): number => found.get(channel)?.time ?? timeMinMs - 1;
  const mayBeLast = (time: number): boolean => channels.some(([name, latest]) => time <= latest && time > timeOf(name));

  for (const range of rangesOf(index, body)) {
    const floor = channels.reduce((least, [channel]) => Math.min(least, timeOf(channel)), validAt);
    for (const { n, time } of index.db.all<{ n: number; time: number }>(times, body, ...range, floor, validAt)) {
      if (pacer.isDue) await pacer.rest();
      const row = mayBeLast(time) ? index.db.get<{ json: string }>(event, body, n) : undefined;
      for (const reading of row ? source.select(row.json).items.toReversed() : []) {
        if (reading.to === undefined && time > timeOf(reading.channel)) found.set(reading.channel, { time, reading });
      }
    }
    if (pacer.isDue) await pacer.rest();
  }
  return channels.flatMap(([channel]) => found.get(channel)?.reading ?? []);
}

/** It ends with the last reading that moved a clock, so neither the kernel's events nor a clock far ahead stretch it. */
async function extentOf(index: CognetIndex, body: string): Promise<Extent | null> {
  const { db, bodies } = index;
  const sensed = [...bodies.channels(body)].flatMap(([channel, latest]) => channel === "" ? [] : latest);
  const ceiling = sensed.length > 0 ? Math.max(...sensed) : timeMaxMs;
  const inRange = "FROM events WHERE body = ? AND n > ? AND n <= ?";
  const pacer = new Pacer(db.clock);
  let [first, latest] = [Infinity, new Array<number>()];
  for (const range of rangesOf(index, body)) {
    const floor = latest[recentEventsMax - 1] ?? timeMinMs - 1;
    const rows = db.all<{ time: number }>(
      `SELECT time ${inRange} AND time > ? AND time <= ?`,
      body,
      ...range,
      floor,
      ceiling,
    );
    latest = [...latest, ...rows.map(({ time }) => time)].sort((a, b) => b - a).slice(0, recentEventsMax);
    first = Math.min(
      first,
      db.value<number>(`SELECT min(time) ${inRange}`, body, ...range) ?? first,
    );
    if (pacer.isDue) await pacer.rest();
  }
  const [last, recent] = [latest[0], latest.at(-1)];
  return last === undefined || recent === undefined ? null : { first, recent, last };
}

async function signalsOf(index: CognetIndex, query: Parameters<SignalQueries["signals"]>[0]): Promise<Signal[]> {
  const { body, txAt, from, to, steps } = query;
  const { senses = [], controls = [] } = new Facets(body, index.bodies.facets(body)).view("").body ?? {};
  const builders = new Map<string, SignalBuilder>();
  const builderOf = (head: ConstructorParameters<typeof SignalBuilder>[0]): SignalBuilder =>
    builders.getOrInsertComputed(
      `${head.kind} ${head.channel}`,
      () => new SignalBuilder(head, from, (to - from) / steps),
    );
  const pacer = new Pacer(index.db.clock);

  const sensed = stimulusSource(index, { body, from, to, txAt });
  await visit(sensed, pacer, (time, { channel, to, values, unit, labels, content, value, ref }) => {
    if (to !== undefined) return;
    const sense = senses.find((each) => each.channel === channel);
    builderOf({ channel, kind: "sensed", unit: unit ?? sense?.unit, labels: labels ?? sense?.labels })
      .add(time, values?.length ? values : content ?? ref?.mime ?? JSON.stringify(value ?? null));
  });
  await visit(outputSource(index, { body, to, txAt, withheld: true }), pacer, (time, output) => {
    const { type, withheld, data: { channel = type, value } } = output;
    // Only a command stays in force.
    if (time < from && (withheld || type !== "command")) return;
    const { unit } = controls.find((each) => each.channel === channel) ?? {};
    const labels = typeof value === "object" && value !== null && !Array.isArray(value)
      ? Object.keys(value)
      : undefined;
    builderOf({
      channel,
      kind: withheld ? "withheld" : "output",
      unit: typeof unit === "string" ? unit : undefined,
      labels,
    })
      .add(time, contentOf(output));
  });
  return Array.from(builders.values(), ({ signal }) => signal);
}

async function visit<Item>(
  source: TailSource<Item>,
  pacer: Pacer,
  take: (time: number, item: Item) => void,
): Promise<void> {
  for (let after: number | undefined = fromStart; after !== undefined;) {
    const rows: { position: number; json: string }[] = [...source.scan(after, chunkItems)];
    for (const { json } of rows) {
      const { time, items } = source.select(json);
      for (const item of items) take(time, item);
    }
    after = rows[chunkItems - 1]?.position;
    if (pacer.isDue) await pacer.rest();
  }
}

/** A number, a switch, or a list or record of nothing else can be plotted. */
function contentOf({ withheld, data: { content, ref, value = null } }: OutputView): number[] | string {
  const parts: unknown[] = typeof value === "object" && value !== null ? Object.values(value) : [value];
  const isPlotted = !withheld && parts.length > 0 && parts.every((part) => ["number", "boolean"].includes(typeof part));
  return isPlotted ? parts.map(Number) : content ?? ref?.mime ?? JSON.stringify(value);
}
