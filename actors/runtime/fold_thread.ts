/** An index that is far behind catches up in a thread of its own. Several can then do so at once, and serving goes on. */

import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { pLimit } from "../../deps.ts";
import type { Journal, RecordText } from "../../streams/journal.ts";
import type { Assignment } from "./fold_worker.ts";

/** Each takes about 80 MiB. */
const threadsMax = 8;
const threads = pLimit(Math.min(navigator.hardwareConcurrency, threadsMax));

/** Folds the rest of the journal into an index that is closed, for as long as that `isWanted`. */
export function foldInThread(
  journal: Journal<unknown>,
  { isWanted, ...index }: Omit<Assignment, "journalName"> & { isWanted(): boolean },
): Promise<void> {
  return threads(async () => {
    if (!isWanted()) return;
    const thread = new FoldThread({ ...index, journalName: journal.name });
    try {
      for await (const records of journal.texts(index.at.seq || await journal.trimmedSeq(), await journal.lastSeq())) {
        if (!await thread.give(records) || !isWanted()) break;
      }
    } finally {
      await thread.end();
    }
  });
}

class FoldThread {
  readonly #worker: Worker;
  /** Resolves when it has done what it was given last: to null, or to the error at which it has closed the index. */
  #outcome: Promise<Error | null>;

  constructor(workerData: Assignment) {
    this.#worker = new Worker(new URL("./fold_worker.ts", import.meta.url), { workerData });
    this.#outcome = this.#answer();
  }

  /** Waits only for the records before these, and is false if those have failed. */
  async give(records: RecordText[] | null): Promise<boolean> {
    if (await this.#outcome) return false;
    this.#worker.postMessage(records);
    this.#outcome = this.#answer();
    return true;
  }

  async end(): Promise<void> {
    await this.give(null);
    const error = await this.#outcome;
    await this.#worker.terminate();
    if (error) throw error;
  }

  #answer(): Promise<Error | null> {
    return once(this.#worker, "message").then(([error]) => error, (error) => error);
  }
}
