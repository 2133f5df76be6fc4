/** The thread behind `foldInThread`. It answers each run of records, and saves and closes the index when it gets null. */

import { parentPort, workerData } from "node:worker_threads";
import { CommitReader, type RecordText } from "../../streams/journal.ts";
import { Database } from "./database.ts";
import { Fold, type Progress, type Tables } from "./fold.ts";

export interface Assignment {
  path: string;
  tablesModule: string;
  at: Progress;
  journalName: string;
}

const { path, tablesModule, at, journalName }: Assignment = workerData;
const { tablesIn }: { tablesIn(db: Database): Tables<unknown> } = await import(tablesModule);
const reader = new CommitReader(journalName);
let db: Database | undefined;
let fold: Fold<unknown> | undefined;

parentPort?.on("message", (records: RecordText[] | null) => {
  try {
    db ??= new Database(path);
    fold ??= new Fold(db, tablesIn(db), at);
    for (const commit of reader.take(records ?? [])) fold.apply(commit);
    if (!records || fold.isSaveDue) fold.save();
    if (!records) db.close();
    parentPort?.postMessage(null);
  } catch (error) {
    db?.close();
    parentPort?.postMessage(error);
  }
});
parentPort?.postMessage(null);
