/** An index that is far behind catches up in a thread of its own. Several can then do so at once, and serving goes on. */

import { loadComlink, pLimit } from "../../deps.ts";
import type { Journal, RecordText } from "../../streams/journal.ts";
import type { Assignment, FoldWorker } from "./fold_worker.ts";
import { startThread } from "./thread.ts";

/** Each takes about 80 MiB. */
const threadsMax = 8;
const threads = pLimit(Math.min(navigator.hardwareConcurrency, threadsMax));

/** Folds the rest of the journal into an index that is closed, for as long as that `isWanted`. */
export function foldInThread(journal: Journal<unknown>, index: Assignment, isWanted: () => boolean): Promise<void> {
  return threads(async () => {
    if (!isWanted()) return;
    using thread = await startThread<FoldWorker>(import.meta.resolve("./fold_worker.ts"));
    await using runs = journal.texts(index.at.seq || await journal.trimmedSeq(), await journal.lastSeq());
    // It stays here, where it keeps its class.
    let failure: unknown;
    const next = async (): Promise<RecordText[] | null> => {
      const run = await runs.next().catch((error) => void (failure = error));
      return run && !run.done && isWanted() ? run.value : null;
    };
    await thread.remote(index, journal.name, (await loadComlink()).proxy(next));
    if (failure) throw failure;
  });
}
