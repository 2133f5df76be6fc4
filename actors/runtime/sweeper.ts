import { rm } from "node:fs/promises";
import { Condition } from "../../streams/base/condition.ts";
import { messageOf, Unavailable } from "../../streams/base/failure.ts";
import { limits } from "../../streams/base/limits.ts";
import { noteErasure, noteSwept, unsweptCount } from "./blanks.ts";
import { Database } from "./database.ts";
import { copiesOf, inMemory, placeForCopy } from "./index_files.ts";
import type { IndexWorker } from "./index_worker.ts";
import { Pacer } from "./paging.ts";
import { startThread } from "./thread.ts";
import type { Write, WriteLog } from "./write_log.ts";

interface Parts {
  db: Database;
  /** Saves the index with its progress, or throws. */
  save(): void;
  /** Has the index tidied and saved, after which it calls `start`. */
  saveSoon(): void;
  onFailure(error: unknown): void;
}

/**
 * Takes what an index has erased out of its file.
 *
 * SQLite's `secure_delete` zeroes the rows that it deletes, but not the copies that a row leaves behind when it moves to
 * another page. Only VACUUM removes those, in one long step. So another thread vacuums into a new file, whatever was
 * written meanwhile is written there too, and the new file takes the old one's place.
 */
export class Sweeper {
  /** While this holds, only `swept` starts a sweep. Each one writes the whole index. */
  isPremature = (): boolean => false;
  readonly #closed = new AbortController();
  readonly #changed = new Condition();
  #calm = new AbortController();
  #writes: WriteLog | null = null;
  /** How many sweeps have ended, well or not, and how many callers are waiting for. */
  #attempts = 0;
  #wanted = 0;
  #failure: unknown = null;

  constructor(private readonly parts: Parts) {}

  /** Aborts when the next sweep begins, which deletes every other copy of the index, or when the index is closed. */
  get calm(): AbortSignal {
    return this.#calm.signal;
  }

  /** Whether so many writes wait for the new file that no more should be made just now. */
  get isBehind(): boolean {
    return this.#writes !== null && this.#writes.bytes > limits.sweepBacklogBytesMax;
  }

  async caughtUp(): Promise<void> {
    await this.#changed.until(() => !this.isBehind);
  }

  /** Begins a sweep, if an erasure calls for one and none is under way. Call it right after a save. */
  start(): void {
    const { db, saveSoon, onFailure } = this.parts;
    const erasures = this.#writes || this.#closed.signal.aborted ? 0 : unsweptCount(db);
    if (erasures === 0 || (this.#attempts >= this.#wanted && this.isPremature())) return;
    this.#calm.abort(new Unavailable("an erasure came in between"));
    const finish = (failure: unknown): void => {
      if (this.#closed.signal.aborted) return;
      db.stopRecording();
      this.#writes = null;
      this.#calm = new AbortController();
      this.#failure = failure;
      this.#attempts++;
      this.#changed.notify();
      if (failure) onFailure(failure);
      // There may have been more erasures meanwhile. After a failure, only a caller who waits is in a hurry.
      if (!failure || this.#attempts < this.#wanted) saveSoon();
    };
    this.#writes = db.record();
    this.#sweep(this.#writes, erasures).then(() => finish(null), finish);
  }

  /** Resolves once the file holds no byte of what has been deleted from it so far. */
  async swept(): Promise<void> {
    // One that is under way may have begun before the last deletion.
    const wanted = this.#wanted = this.#attempts + (this.#writes ? 2 : 1);
    noteErasure(this.parts.db);
    this.parts.saveSoon();
    await this.#changed.until(() => this.#attempts >= wanted);
    if (this.#failure) throw new Unavailable(`Cannot finish the erasure: ${messageOf(this.#failure)}`);
  }

  close(reason: Error): void {
    this.#closed.abort(reason);
    this.#calm.abort(reason);
    this.#changed.close(reason);
  }

  async #sweep(writes: WriteLog, erasures: number): Promise<void> {
    const { db, save } = this.parts;
    const { signal } = this.#closed;
    if (db.path === inMemory) return noteSwept(db, erasures);
    await rm(copiesOf(db.path), { recursive: true, force: true });
    signal.throwIfAborted();
    await using place = placeForCopy(db.path);
    await vacuum(db.path, place.path);
    signal.throwIfAborted();
    {
      using copy = new Database(place.path);
      const copied = copy.recordedCount();
      const pacer = new Pacer(db.clock);
      for (const write of writes.drain(copied)) {
        repeat(write, copy);
        if (!pacer.isDue) continue;
        await pacer.rest();
        signal.throwIfAborted();
      }
      // Nothing is awaited from here until the files have changed places.
      save();
      for (const write of writes.drain(copied)) repeat(write, copy);
      noteSwept(copy, erasures);
      copy.save();
    }
    db.replaceWith(place.path);
  }
}

async function vacuum(path: string, copy: string): Promise<void> {
  using thread = await startThread<IndexWorker>(import.meta.resolve("./index_worker.ts"));
  await thread.remote.copy(path, copy);
}

function repeat({ sql, values }: Write, db: Database): void {
  if (values) db.run(sql, ...values);
  else db.exec(sql);
}
