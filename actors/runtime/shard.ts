import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Clock } from "../../streams/base/clock.ts";
import { Damaged, messageOf, Unavailable } from "../../streams/base/failure.ts";
import type { Shortcut } from "../../streams/inbox_writer.ts";
import type { Journal } from "../../streams/journal.ts";
import type { Lease } from "../../streams/lease.ts";
import { limits } from "../../streams/base/limits.ts";
import { type ShardId, shardName, type Store } from "../../streams/store.ts";
import { CommitCycle } from "./commit_cycle.ts";
import { type Damage, damageTo } from "./damage.ts";
import { isCorruption } from "./database.ts";
import { inMemory, removeIndex } from "./index_files.ts";
import { Janitor } from "./janitor.ts";
import type { Log } from "./log.ts";
import { scrub, type ScrubPace } from "./scrub.ts";
import { ShardIndex } from "./shard_index.ts";
import type { QuerySet, ShardKind } from "./shard_kind.ts";
import { type Question, ShardLoop } from "./shard_loop.ts";
import type { ShardWork } from "./shard_machine.ts";

/** What the host, which sees its peers, wants of one shard just now. */
export interface Duty {
  keepIndex: boolean;
  mayTakeLease: boolean;
  handOver: boolean;
}

export interface ShardSetting {
  store: Store;
  hostId: string;
  /** Null keeps the indexes in memory. */
  indexDir: string | null;
  /** No other host can be alive, because this one holds the lock on the store's folder. */
  alone: boolean;
  log: Log;
  duty(shard: string): Duty;
  /** Whether another host is known to have lost its connection. */
  isGone(hostId: string): boolean;
  /** A backup is reading the journals. */
  isTrimmingHeld(): boolean;
  onCommit(shard: ShardId, durationMs: number): void;
}

/** A shard as the host sees it, whatever its kind. */
export interface HostedShard extends ShardWork {
  readonly name: string;
  /** Its index was level with the journal a moment ago, so it could take over at once. */
  readonly isWarm: boolean;
  /** What last went wrong, until the shard is served again. */
  readonly trouble: string | null;
  readonly damage: Damage | null;
  /** It has failed so often in a row that nobody should wait for it. */
  readonly isFailing: boolean;
  /** Its lag and its gauges, if it is served here. */
  readonly status: Record<string, number> | null;
  /** What differs between its index and its journal, or null if it has no index here. See `scrub`. */
  scrub(pace: ScrubPace): Promise<string[] | null>;
  /** Null unless the shard is served here. */
  answer(question: Question): Promise<unknown> | null;
  /** Gives null unless the shard is served here, and its kind lets a message go round its inbox. */
  readonly offer: Shortcut;
  /** Deletes its index file. Only for a shard that is dormant here. */
  dropIndex(): void;
}

const failuresInARowMax = 8;

/** One shard on one host: the work behind each state of its lifecycle. */
export class Shard<Message, Entry, Queries extends QuerySet<Queries>> implements HostedShard {
  readonly name: string;
  trouble: string | null = null;
  readonly #journal: Journal<Entry>;
  readonly #clock: Clock;
  readonly #indexPath: string;
  #failures = 0;
  #damage: Damage | null = null;
  #retryAtMs = -Infinity;
  #sweepTrouble: string | null = null;
  /** When the journal last had no more than the index has now. */
  #levelAtMs = -Infinity;
  #opened: { index: ShardIndex<Message, Entry, Queries>; lease: Lease; cycle: CommitCycle } | null = null;
  #loop: ShardLoop<Message, Entry, Queries> | null = null;
  #keepingLease: Promise<void> | null = null;

  constructor(
    private readonly kind: ShardKind<Message, Entry, Queries>,
    private readonly id: ShardId,
    private readonly setting: ShardSetting,
  ) {
    this.name = shardName(id);
    this.#journal = setting.store.journal(id);
    this.#clock = setting.store.clock;
    this.#indexPath = setting.indexDir === null ? inMemory : join(setting.indexDir, `${this.name}.sqlite`);
  }

  get isWarm(): boolean {
    return this.#keepingLease !== null || this.#clock.monotonicMs() - this.#levelAtMs < limits.attemptMs;
  }

  get damage(): Damage | null {
    return this.#damage && this.setting.duty(this.name).keepIndex ? this.#damage : null;
  }

  get isFailing(): boolean {
    return this.#failures >= failuresInARowMax;
  }

  get status(): Record<string, number> | null {
    return this.#loop?.status ?? null;
  }

  isWanted(): boolean {
    return this.#clock.monotonicMs() >= this.#retryAtMs && this.setting.duty(this.name).keepIndex;
  }

  shouldHandOver(): boolean {
    return this.setting.duty(this.name).handOver;
  }

  answer(question: Question): Promise<unknown> | null {
    return this.#loop?.answer(question) ?? null;
  }

  // What another process has stored a moment ago may not have been heard of yet, and would be overtaken.
  readonly offer: Shortcut = (message, behind) =>
    this.#loop && (this.setting.alone || this.kind.sendersAwaitDecisions) ? this.#loop.offer(message, behind) : null;

  dropIndex(): void {
    removeIndex(this.#indexPath);
  }

  async scrub(pace: ScrubPace): Promise<string[] | null> {
    if (this.damage?.isFatal) throw new Damaged(this.damage.message);
    if (!this.#opened && !this.isWanted()) return null;
    if (!this.#opened) throw new Unavailable(this.trouble ?? "it isn't open yet");
    const { index, cycle } = this.#opened;
    const replaceWith = (replacement: string): void => {
      cycle.fail(new Unavailable(`Cannot serve ${this.name}: its index is being replaced`));
      index.close({ clean: false, replacement });
    };
    try {
      const storeId = this.setting.store.manifest.id;
      const found = await scrub({ kind: this.kind, journal: this.#journal, index, storeId, replaceWith }, pace);
      this.#damage = null;
      return found;
    } catch (error) {
      if (!(error instanceof Damaged)) throw error;
      this.#damage = damageTo(this.name, error, { isFatal: false });
      throw new Damaged(this.#damage.message);
    }
  }

  async open(): Promise<void> {
    const { store, hostId } = this.setting;
    const index = await this.#openIndex();
    const cycle = new CommitCycle(this.name, this.id.partition, store.clock, store.random);
    index.onSweepFailure = (error): void => {
      if (isCorruption(error)) return cycle.fail(error);
      const cause = `Cannot sweep the index: ${messageOf(error)}`;
      if (cause !== this.#sweepTrouble) this.setting.log("warn", "sweep_failed", { shard: this.name, cause });
      this.#sweepTrouble = cause;
    };
    this.#opened = { index, lease: store.lease(this.id, hostId), cycle };
  }

  async follow(left: AbortSignal): Promise<void> {
    const { index, lease, cycle } = this.#open();
    const signal = AbortSignal.any([left, cycle.signal]);
    const wanted = (): boolean => !signal.aborted && this.setting.duty(this.name).mayTakeLease;
    while (true) {
      const askedAtMs = this.#clock.monotonicMs();
      await index.catchUp(this.#journal, await this.#journal.lastSeq(), signal);
      this.#levelAtMs = askedAtMs;
      if (await lease.tryAcquire({ wanted, abandoned: this.setting.alone, isGone: this.setting.isGone })) return;
      if (this.#damage?.isFatal) this.#damage = null;
      await this.#clock.sleep(limits.heartbeatMs / 2, signal);
      signal.throwIfAborted();
    }
  }

  async claim(): Promise<void> {
    const { store, log, onCommit, isTrimmingHeld, alone } = this.setting;
    const { index, lease, cycle } = this.#open();
    this.#keepingLease = lease.keep(cycle.signal, { mayBeBrief: !alone }).catch((error) => cycle.fail(error));
    const journal = await this.#journal.claim(cycle.signal, (cause) => {
      if (cause !== this.trouble) log("warn", "append_delayed", { shard: this.name, cause });
      this.trouble = cause;
    });
    await index.catchUp(this.#journal, journal.seq, cycle.signal);
    if (index.seq !== journal.seq) throw new Unavailable(`Cannot claim ${this.name}: its journal ends early`);
    const inbox = store.inboxReader<Message>(this.id, index.inboxSeq, () => cycle.poke());
    await inbox.assertWhole();
    cycle.signal.throwIfAborted();
    inbox.run(cycle.signal).catch((error) => cycle.fail(error));
    const janitor = new Janitor({ cycle, journal: this.#journal, inbox, index, isTrimmingHeld });
    void janitor.run();
    this.#loop = new ShardLoop({
      cycle,
      lease,
      inbox,
      journal,
      index,
      wipe: (request): Promise<void> => janitor.wipe(request),
      onCommit: (durationMs: number): void => {
        this.trouble = null;
        onCommit(this.id, durationMs);
      },
    });
  }

  async serve(): Promise<void> {
    const { cycle } = this.#open();
    const loop = this.#loop;
    if (!loop) throw new Error(`${this.name} is served before it is claimed`);
    this.trouble = null;
    if (this.#damage?.isFatal) this.#damage = null;
    this.setting.log("info", "shard_serving", { shard: this.name });
    this.setting.store.calls.serve<Question>(this.name, cycle.signal, (question) => loop.answer(question));
    const servingSinceMs = this.#clock.monotonicMs();
    await loop.run().catch((error) => {
      if (this.#clock.monotonicMs() - servingSinceMs > limits.outageMsMax) this.#failures = 0;
      throw cycle.signal.aborted ? cycle.signal.reason : error;
    });
  }

  /** An append still in flight may land or not. The next owner's marker settles that, as it does after a crash. */
  async handOver(): Promise<void> {
    this.#loop = null;
    const opened = this.#opened;
    opened?.cycle.fail(null);
    if (!this.#keepingLease) return;
    await this.#keepingLease;
    this.#keepingLease = null;
    await opened?.lease.release();
    this.setting.log("info", "shard_released", { shard: this.name });
  }

  close(): Promise<void> {
    this.#closeIndex({ clean: true });
    return Promise.resolve();
  }

  async recover(error: unknown): Promise<void> {
    const cause = messageOf(error);
    if (cause !== this.trouble) {
      this.setting.log(error instanceof Unavailable ? "warn" : "error", "shard_failed", { shard: this.name, cause });
    }
    // A former owner may miss what its successor has trimmed, so only what is lost twice in a row counts.
    if (error instanceof Damaged && cause === this.trouble) this.#noteFatal(error);
    this.trouble = cause;
    // The index closes before anything is awaited, or its timer might save half a commit.
    const handedOver = this.handOver();
    this.#closeIndex({ clean: false });
    await handedOver;
    // A flipped byte in a row's JSON is no fault to SQLite.
    if (isCorruption(error) || error instanceof SyntaxError) removeIndex(this.#indexPath);
    if (this.isWanted()) await this.#clock.sleep(Math.min(25 * 2 ** this.#failures++, limits.attemptMs));
  }

  async #openIndex(): Promise<ShardIndex<Message, Entry, Queries>> {
    const { store, log } = this.setting;
    const hadIndex = existsSync(this.#indexPath);
    const index = await ShardIndex.open(this.kind, this.#journal, this.#indexPath, store.manifest.id);
    if (hadIndex && index.seq === 0) log("info", "index_discarded", { shard: this.name });
    try {
      if (!await index.catchUpInThread(this.#journal, () => this.isWanted())) return index;
    } catch (error) {
      index.close({ clean: false });
      throw error;
    }
    return await ShardIndex.open(this.kind, this.#journal, this.#indexPath, store.manifest.id);
  }

  #noteFatal(error: Damaged): void {
    const damage = damageTo(this.name, error, { isFatal: true });
    if (damage.message !== this.#damage?.message) {
      this.setting.log("error", "shard_damaged", { shard: this.name, cause: damage.message });
    }
    this.#damage = damage;
    this.#retryAtMs = this.#clock.monotonicMs() + limits.damagedRetryMs;
  }

  #closeIndex(options: { clean: boolean }): void {
    const index = this.#opened?.index;
    this.#opened = null;
    this.#levelAtMs = -Infinity;
    index?.close(options);
  }

  #open(): { index: ShardIndex<Message, Entry, Queries>; lease: Lease; cycle: CommitCycle } {
    if (!this.#opened) throw new Error(`${this.name} is used before it is open`);
    return this.#opened;
  }
}
