import { pLimit } from "../deps.ts";
import { limits } from "./base/limits.ts";
import { eraseBefore, type LogClient, reasonOf, type Stream } from "./log/log_client.ts";
import { padding } from "./padding.ts";
import { isCheaperToMove } from "./wipe_cost.ts";

/** Gives what a slot is to hold in place of `data`: that same array to leave it, or null to empty it. */
export type Change = (data: Uint8Array) => Uint8Array | null;

const paddingKey = "padding";

/**
 * A stream of values by key, each the message of one subject, that can be changed so that no byte of the former value
 * is left. Until an older version is wiped it is the one that counts, so whoever rebuilds finds the erasure unfinished.
 */
export class Slots {
  readonly #renewals = pLimit(1);

  /** A slot's subject is `prefix`, a dot and its key. */
  constructor(private readonly log: LogClient, private readonly name: string, private readonly prefix: string) {}

  slot(key: string): Stream {
    return this.log.stream(this.name, `${this.prefix}.${key}`);
  }

  /** The keys that match a pattern, which ends in `*`. */
  async keys(pattern: string): Promise<string[]> {
    return (await this.slot(pattern).subjects()).map((subject) => this.#keyOf(subject)).filter((key) =>
      key !== paddingKey
    );
  }

  async lastSeq(): Promise<number> {
    return (await this.slot("*").bounds()).last;
  }

  /** Makes the changes, by key, and wipes what they replace. */
  async rewrite(changes: ReadonlyMap<string, Change>, signal: AbortSignal): Promise<void> {
    const { messages, bytes } = await this.slot("*").size();
    const moveBytes = bytes + messages * limits.syncedWriteBytesMin;
    if (isCheaperToMove(this.log, changes.size, moveBytes)) return await this.renewFiles(changes, signal);
    for (const [key, change] of changes) {
      signal.throwIfAborted();
      const slot = this.slot(key);
      const latest = await slot.last();
      if (!latest) continue;
      const next = change(latest.data);
      if (next === null) await eraseBefore(slot);
      else if (next === latest.data) await eraseBefore(slot, latest.seq);
      // The condition keeps a former owner from putting back what its successor has erased.
      else await eraseBefore(slot, await slot.replace(next, latest.seq));
    }
  }

  /** Stores every value again behind some padding, with the changes made, and has the server delete the old files. */
  renewFiles(changes: ReadonlyMap<string, Change>, signal: AbortSignal): Promise<void> {
    // Two at once would put their values among each other's padding.
    return this.#renewals(() => this.#renewFiles(changes, signal));
  }

  async #renewFiles(changes: ReadonlyMap<string, Change>, signal: AbortSignal): Promise<void> {
    if (await this.lastSeq() === 0) return;
    const stream = this.slot(paddingKey);
    const padded: number[] = [];
    for (const message of padding({}, "items")) padded.push(await stream.append(message));
    const [first, last] = [Math.min(...padded), Math.max(...padded)];
    for (let old = await stream.next(1); old && old.seq < last; old = await stream.next(old.seq + 1)) {
      signal.throwIfAborted();
      const key = this.#keyOf(old.subject);
      if (key === paddingKey) continue;
      const change = changes.get(key);
      const next = change ? change(old.data) : old.data;
      if (next) await this.slot(key).replace(next, old.seq).catch(unlessSuperseded);
      // Another host has put it among the padding, whose last file stays.
      if (old.seq > first) await stream.erase(old.seq);
    }
    await stream.trim(last);
  }

  #keyOf(subject: string): string {
    return subject.slice(this.prefix.length + 1);
  }
}

/** A version that is no longer its slot's last needs no moving. */
function unlessSuperseded(error: unknown): void {
  if (reasonOf(error) !== "conflict") throw error;
}
