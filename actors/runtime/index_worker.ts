/**
 * A thread that does what SQLite can't do in short steps, on a connection of its own. It reads a whole index while the
 * main thread goes on writing to it, and sees only what has been saved.
 */

import { DatabaseSync } from "node:sqlite";
import { pathToFileURL } from "node:url";
import { type ComparedAs, differences } from "./differences.ts";
import { serveThread } from "./thread.ts";

let pinned: DatabaseSync | undefined;

const worker = {
  copy(path: string, copy: string): void {
    using db = open(path);
    db.prepare("VACUUM INTO ?").run(copy);
    emptyLog(db);
  },
  pin(path: string): void {
    pinned = open(path);
    pinned.exec("BEGIN; SELECT count(*) FROM sqlite_schema");
  },
  compare(rebuiltPath: string, comparedAs: ComparedAs): string[] {
    if (!pinned) throw new Error("An index is compared before it is pinned");
    using rebuilt = open(rebuiltPath);
    const found = differences(pinned, rebuilt, comparedAs);
    pinned.exec("ROLLBACK");
    emptyLog(pinned);
    return found;
  },
  unpin: (): void => pinned?.close(),
};
export type IndexWorker = typeof worker;
await serveThread(worker);

function open(path: string): DatabaseSync {
  // The index may have been deleted meanwhile, and this mode never creates a file.
  return new DatabaseSync(`${pathToFileURL(path)}?mode=rw`);
}

/** The write-ahead log grows while it is read, and the main thread would otherwise have to copy it all in one step. */
function emptyLog(db: DatabaseSync): void {
  db.exec("PRAGMA wal_checkpoint(PASSIVE)");
}
