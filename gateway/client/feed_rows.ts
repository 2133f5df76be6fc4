/** The rows that a feed has to publish: as they lie in one file, or those of several in the order of a run. */

import { DatabaseSync } from "node:sqlite";
import { deserialize, serialize } from "node:v8";
import { StepTimes } from "../../actors/cognet/lockstep/step_times.ts";
import type { Reading, Recording } from "../formats/recordings/recording.ts";

export interface Feed {
  recording: Recording;
  /** Names the content and the way that it was read: see `earlierFeeds`. */
  key: string;
  /** The last row that each body has had already. */
  reached?: ReadonlyMap<string, number>;
}

export interface FeedRow {
  key: string;
  row: number;
  body: string;
  /** When it is to be played. */
  time: number;
  readings: Reading[];
  /** Its body has had it already. */
  isRepeat: boolean;
}

export interface RowBatch {
  rows: FeedRow[];
  /** How much of the whole has been given, from 0 to 1. */
  fraction: number;
}

const batchRowsMax = 500;

export async function* inFileOrder({ recording, key, reached }: Feed): AsyncGenerator<RowBatch> {
  let count = 0;
  for await (const batch of recording.rows()) {
    const rows = batch.rows.map((readings) => {
      const [{ body = "", time = 0 } = {}, row] = [readings[0], count++];
      return { key, row, body, time, readings, isRepeat: row <= (reached?.get(body) ?? -1) };
    });
    yield { rows, fraction: batch.bytesRead / recording.sizeBytes };
  }
}

/** Sorts by the time of each row's step, which keeps the order of a body's rows in each file. */
export async function* inStepOrder(feeds: readonly Feed[]): AsyncGenerator<RowBatch> {
  // Without a name it is a temporary file, which is gone however this process ends.
  using spool = new DatabaseSync("");
  spool.exec("PRAGMA journal_mode = OFF; CREATE TABLE rows (time INTEGER, row BLOB); BEGIN");
  const insert = spool.prepare("INSERT INTO rows VALUES (?, ?)");
  const nowMs = Date.now();
  let total = 0;
  for (const feed of feeds) {
    const times = new Map<string, StepTimes>();
    for await (const { rows } of inFileOrder(feed)) {
      for (const row of rows) {
        row.time = times.getOrInsertComputed(row.body, () => new StepTimes()).of(row.time, nowMs);
        // JSON takes a fifth of the time, but can't hold bytes.
        insert.run(row.time, row.readings.some(({ blob }) => blob) ? serialize(row) : JSON.stringify(row));
      }
      total += rows.length;
    }
  }
  spool.exec("CREATE INDEX by_time ON rows (time)");

  let [rows, given]: [FeedRow[], number] = [[], 0];
  for (const { row } of spool.prepare("SELECT row FROM rows ORDER BY time, rowid").iterate()) {
    rows.push(row instanceof Uint8Array ? deserialize(row) : JSON.parse(String(row)));
    if (++given % batchRowsMax > 0 && given < total) continue;
    yield { rows, fraction: given / total };
    rows = [];
  }
}
