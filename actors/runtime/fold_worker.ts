/** The thread behind `foldInThread`. */

import { CommitReader, type RecordText } from "../../streams/journal.ts";
import { Database } from "./database.ts";
import { Fold, type Progress, type Tables } from "./fold.ts";
import { serveThread } from "./thread.ts";

export interface Assignment {
  path: string;
  tablesModule: string;
  at: Progress;
}

/** `next` gives the journal's records, a run at a time, and then null. An error leaves the index as it was last saved. */
async function foldAll(
  index: Assignment,
  journalName: string,
  next: () => Promise<RecordText[] | null>,
): Promise<void> {
  const { tablesIn }: { tablesIn(db: Database): Tables<unknown> } = await import(index.tablesModule);
  using db = new Database(index.path);
  const fold = new Fold(db, tablesIn(db), index.at);
  const reader = new CommitReader(journalName);
  for (let coming = next(), records; (records = await coming);) {
    coming = next();
    for (const commit of reader.take(records)) fold.apply(commit);
    if (fold.isSaveDue) fold.save();
  }
  fold.save();
}

export type FoldWorker = typeof foldAll;
await serveThread(foldAll);
