import type { Timer } from "../../streams/base/clock.ts";
import { Unavailable } from "../../streams/base/failure.ts";
import { hashOf } from "../../streams/base/hash.ts";
import type { Commit, Journal } from "../../streams/journal.ts";
import { limits } from "../../streams/base/limits.ts";
import { type Blank, clearBlanks, firstBlanks, noteErasure } from "./blanks.ts";
import { Database, isCorruption } from "./database.ts";
import { Fold, foldSchema, type Progress } from "./fold.ts";
import { foldInThread } from "./fold_thread.ts";
import { inMemory, removeCopies, removeIndex, replaceIndex } from "./index_files.ts";
import { Pacer } from "./paging.ts";
import type { Senders } from "./senders.ts";
import type { Projection, QuerySet, ShardKind } from "./shard_kind.ts";
import { SpareTime } from "./spare_time.ts";
import { Sweeper } from "./sweeper.ts";

const tidyEveryMs = 50;
/** A save that was slow is followed by a pause so many times as long, since most pages would only be written again. */
const savePauseFactor = 300;

/** A shard's journal, folded into SQLite, together with how far the fold has got. */
export class ShardIndex<Message, Entry, Queries extends QuerySet<Queries>> {
  readonly projection: Projection<Message, Entry, Queries>;
  readonly senders: Senders;
  readonly sweeper: Sweeper;
  /** Hears of each sweep that fails. The next save tries again. */
  onSweepFailure: (error: unknown) => void = () => {};
  readonly spareTime: SpareTime;
  readonly #fold: Fold<Entry>;
  #saveTimer: Timer | undefined;
  #savePauseMs: number = limits.indexSaveMs;
  #saveError: unknown = null;
  #holds = 0;
  #isClosed = false;

  private constructor(
    private readonly kind: ShardKind<Message, Entry, Queries>,
    readonly db: Database,
    at: Progress,
  ) {
    this.projection = kind.open(db, () => this.#saveSoon());
    this.spareTime = new SpareTime(db.clock, () => this.#workAhead());
    this.#fold = new Fold(db, this.projection, at);
    this.senders = this.#fold.senders;
    this.sweeper = new Sweeper({
      db,
      save: (): void => this.#save(),
      saveSoon: (): void => this.#saveIn(0),
      onFailure: (error): void => this.onSweepFailure(error),
    });
  }

  /** Opens the index at `path`. One that is damaged, or isn't a fold of this very journal, is started afresh. */
  static async open<Message, Entry, Queries extends QuerySet<Queries>>(
    kind: ShardKind<Message, Entry, Queries>,
    journal: Journal<Entry>,
    path: string,
    storeId: string,
  ): Promise<ShardIndex<Message, Entry, Queries>> {
    const identity = `${storeId}/${hashOf(foldSchema + kind.schema)}`;
    removeCopies(path);
    let db: Database | undefined;
    try {
      db = new Database(path, journal.log.clock);
      const at = db.get<Progress>("SELECT identity, seq, writer, inbox FROM progress");
      if (at?.identity === identity && await isFoldOf(journal, at)) {
        return new ShardIndex(kind, db, at);
      }
    } catch (error) {
      if (!isCorruption(error)) {
        db?.close();
        throw error;
      }
    }
    db?.close();
    removeIndex(path);
    db = new Database(path, journal.log.clock);
    db.exec(foldSchema + kind.schema);
    return new ShardIndex(kind, db, { identity, seq: 0, writer: "", inbox: 0 });
  }

  get seq(): number {
    return this.#fold.at.seq;
  }

  get inboxSeq(): number {
    return this.#fold.at.inbox;
  }

  apply(commit: Commit<Entry>): void {
    if (this.#saveError) throw this.#saveError;
    const wasSaveDue = this.#fold.isSaveDue;
    this.#fold.apply(commit);
    if (this.projection.workAhead) this.spareTime.applied(commit.entries.length);
    if (this.#fold.isSaveDue && !wasSaveDue) this.#saveIn(0);
    else this.#saveSoon();
  }

  /** Applies the journal up to record `to`. An empty index starts at the first that is kept, which is a checkpoint. */
  async catchUp(journal: Journal<Entry>, to: number, signal: AbortSignal, restMs = 0): Promise<void> {
    const pacer = new Pacer(this.db.clock, restMs);
    for await (const commits of journal.read(this.seq || await journal.trimmedSeq(), to)) {
      for (const commit of commits) {
        // The shards that this host serves, and their leases, share the thread with a rebuild.
        if (pacer.isDue) await pacer.rest();
        if (this.sweeper.isBehind) await this.sweeper.caughtUp();
        signal.throwIfAborted();
        this.apply(commit);
      }
    }
    signal.throwIfAborted();
  }

  /** If it is far behind, this closes it, has another thread apply the rest of the journal to its file, and is true. */
  async catchUpInThread(journal: Journal<Entry>, isWanted: () => boolean): Promise<boolean> {
    const [{ path }, { tablesModule }] = [this.db, this.kind];
    if (path === inMemory || !tablesModule || await journal.bytesBehind(this.seq) < limits.foldThreadBytesMin) {
      return false;
    }
    this.#save();
    this.close({ clean: false });
    await foldInThread(journal, { path, tablesModule, at: this.#fold.at }, isWanted);
    return true;
  }

  /** Some of what the journal is still to be rid of. */
  blanks(count: number): Blank[] {
    return firstBlanks(this.db, count);
  }

  redacted(blanks: readonly Blank[]): void {
    clearBlanks(this.db, blanks);
    // A blank may be a tick from which only one of two values has gone so far.
    noteErasure(this.db);
    this.#saveSoon();
  }

  /** Does a little of all that `apply` has left for later. True if there is more. */
  tidyUp(): boolean {
    return this.projection.tidy?.() || (this.projection.workAhead?.() ?? false);
  }

  /** Saves, and not again until the hold is disposed of, so that another connection finds just this in the file. */
  saveAndHold(): Disposable {
    this.#save();
    this.#holds++;
    return { [Symbol.dispose]: (): void => void this.#holds-- };
  }

  /** After a failure the last commit may be half applied, so only a `clean` close saves. */
  close({ clean, replacement }: { clean: boolean; replacement?: string }): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    this.spareTime.stop();
    this.sweeper.close(new Unavailable("Cannot finish the erasure: the shard has changed owner"));
    if (clean && this.#saveTimer !== undefined) this.#tidyAndSave();
    this.#saveTimer?.cancel();
    this.db.close();
    if (replacement) replaceIndex(this.db.path, replacement);
    removeCopies(this.db.path);
  }

  #workAhead(): boolean {
    try {
      const hasWorked = this.projection.workAhead?.() ?? false;
      if (hasWorked) this.#saveSoon();
      return hasWorked;
    } catch (error) {
      this.#fail(error);
      return false;
    }
  }

  #saveSoon(): void {
    if (this.#saveTimer === undefined) this.#saveIn(this.#savePauseMs);
  }

  #saveIn(ms: number): void {
    this.#saveTimer?.cancel();
    this.#saveTimer = this.db.clock.after(ms, () => this.#tidyAndSave());
  }

  #tidyAndSave(): void {
    this.#saveTimer?.cancel();
    this.#saveTimer = undefined;
    if (this.#holds > 0 && !this.#isClosed) return this.#saveIn(tidyEveryMs);
    try {
      if (this.#saveError) throw this.#saveError;
      const isUntidy = this.projection.tidy?.();
      this.#save();
      if (isUntidy) this.#saveIn(tidyEveryMs);
      else this.sweeper.start();
    } catch (error) {
      this.#fail(error);
    }
  }

  #fail(error: unknown): void {
    this.#saveError = error;
    this.sweeper.close(new Unavailable("Cannot finish the erasure: the index can't be saved", { cause: error }));
  }

  #save(): void {
    const startedMs = this.db.clock.monotonicMs();
    this.#fold.save();
    const pauseMs = savePauseFactor * (this.db.clock.monotonicMs() - startedMs);
    this.#savePauseMs = Math.min(Math.max(pauseMs, limits.indexSaveMs), limits.indexSaveMsMax);
  }
}

async function isFoldOf(journal: Journal<unknown>, { seq, writer }: Progress): Promise<boolean> {
  const written = await journal.writerAt(seq);
  if (written !== null) return written === writer;
  if (seq <= await journal.trimmedSeq()) return false;
  // The record is lost, and the index may be all that is left of it. A rebuild from a shorter journal would hide that.
  await journal.assertReaches(seq);
  return true;
}
