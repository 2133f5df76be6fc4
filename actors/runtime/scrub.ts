/** Checks one index against its journal, by building another from that journal and comparing the two. */

import { Unavailable } from "../../streams/base/failure.ts";
import { limits } from "../../streams/base/limits.ts";
import type { Journal } from "../../streams/journal.ts";
import { unsweptCount } from "./blanks.ts";
import { isCorruption } from "./database.ts";
import type { ComparedAs } from "./differences.ts";
import { placeForCopy } from "./index_files.ts";
import type { IndexWorker } from "./index_worker.ts";
import { Pacer } from "./paging.ts";
import { ShardIndex } from "./shard_index.ts";
import type { QuerySet, ShardKind } from "./shard_kind.ts";
import { startThread, type Thread } from "./thread.ts";

/** What is still to be wiped is each index's own business, and a format 1 checkpoint has only 1,000 senders. */
const runtimeComparedAs: ComparedAs = {
  blanks: null,
  unswept: null,
  senders: "SELECT id, n FROM senders ORDER BY turn DESC LIMIT 500",
};

export interface ScrubPace {
  signal: AbortSignal;
  /** The pause after each short step. */
  restMs: number;
}

interface Parts<Message, Entry, Queries extends QuerySet<Queries>> {
  kind: ShardKind<Message, Entry, Queries>;
  journal: Journal<Entry>;
  /** It goes on being written meanwhile. */
  index: ShardIndex<Message, Entry, Queries>;
  storeId: string;
  /** Puts the closed index at this path in the place of `index`, at once. */
  replaceWith(path: string): void;
}

/**
 * Gives what differs, after it has had such an index replaced. Rejects with `Damaged` if the journal is, and with another
 * `Unavailable` if an erasure, a trim or a change of owner got in the way.
 */
export async function scrub<Message, Entry, Queries extends QuerySet<Queries>>(
  { kind, journal, index, storeId, replaceWith }: Parts<Message, Entry, Queries>,
  pace: ScrubPace,
): Promise<string[]> {
  const signal = AbortSignal.any([pace.signal, index.sweeper.calm]);
  const reached = async (seq: number): Promise<void> => {
    while (index.seq < seq && !signal.aborted) await journal.log.clock.sleep(limits.retryMs / 10, signal);
    signal.throwIfAborted();
  };
  signal.throwIfAborted();
  await using place = placeForCopy(index.db.path, limits.diskReserveBytes);
  using thread = await startThread<IndexWorker>(import.meta.resolve("./index_worker.ts"));
  let rebuilt: ShardIndex<Message, Entry, Queries> | undefined;
  try {
    await journal.assertReaches(index.seq);
    rebuilt = await ShardIndex.open(kind, journal, place.path, storeId);
    rebuilt.sweeper.close(new Unavailable("A copy is never swept"));
    await rebuilt.catchUp(journal, await journal.lastSeq(), signal, pace.restMs);
    // The index's log grows for as long as it is pinned, so what came during the slow part is read before that.
    await rebuilt.catchUp(journal, await journal.lastSeq(), signal);
    await reached(rebuilt.seq);

    let found: string[];
    try {
      await rebuilt.catchUp(journal, await pin(index, thread, signal), signal);
      await finish(rebuilt, signal);
      const comparedAs = { ...runtimeComparedAs, ...kind.comparedAs };
      found = await thread.remote.compare(place.path, comparedAs);
      if (found.length === 0) return found;
      // An erasure changes the journal's past, and may have done so after the index was pinned.
      await reached(await journal.lastSeq());
      if (unsweptCount(index.db) > 0) throw new Unavailable("an erasure came in between");
    } catch (error) {
      if (!isCorruption(error) || signal.aborted) throw error;
      found = [`SQLite says "${error.message}"`];
    }
    rebuilt.close({ clean: true });
    replaceWith(place.path);
    return found;
  } catch (error) {
    // Whatever aborted the scrub may have deleted its files.
    throw signal.aborted ? signal.reason : error;
  } finally {
    rebuilt?.close({ clean: false });
    await thread.remote.unpin();
  }
}

type AnyIndex = Pick<ShardIndex<never, never, object>, "db" | "seq" | "tidyUp" | "saveAndHold">;

/** Has the thread keep the index as it is now, and gives the last record that it has then. */
async function pin(index: AnyIndex, thread: Thread<IndexWorker>, signal: AbortSignal): Promise<number> {
  const pacer = new Pacer(index.db.clock);
  while (index.tidyUp()) await rest(pacer, signal);
  using _ = index.saveAndHold();
  const { seq } = index;
  await thread.remote.pin(index.db.path);
  return seq;
}

async function finish(rebuilt: AnyIndex, signal: AbortSignal): Promise<void> {
  const pacer = new Pacer(rebuilt.db.clock);
  while (rebuilt.tidyUp()) await rest(pacer, signal);
  using _ = rebuilt.saveAndHold();
}

async function rest(pacer: Pacer, signal: AbortSignal): Promise<void> {
  if (pacer.isDue) await pacer.rest();
  signal.throwIfAborted();
}
