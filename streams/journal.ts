import { pause } from "./condition.ts";
import { messageOf, Unavailable } from "./failure.ts";
import { byteLength, decodeStored, encodeStored } from "./format.ts";
import { limits } from "./limits.ts";
import type { Stream } from "./stream.ts";

/** How far a shard has got through its inbox. */
export interface InboxProgress {
  /** The sequence of the last message handled. */
  seq: number;
  /** The number of the last message from each sender heard in this commit, by which resent ones are recognised. */
  senders: Record<string, number>;
}

/** An entry with its place in the journal. Positions rise, and are the same for every reader, for good. */
export interface Placed<Entry> {
  position: number;
  entry: Entry;
}

/** Entries that count together or not at all. */
export interface Commit<Entry> {
  /** The sequence of its last record. */
  seq: number;
  writer: string;
  inbox?: InboxProgress;
  entries: Placed<Entry>[];
}

/** One JetStream message. A commit that doesn't fit in one has `more` on all its records but the last. */
interface JournalRecord<Entry> {
  v: number;
  writer: string;
  more?: true;
  inbox?: InboxProgress;
  entries: Entry[];
}

const entriesPerRecordMax = 2 ** 16;

/** Another host has written to the journal, so this one is no longer its owner. */
export class Fenced extends Unavailable {}

/** A shard's decisions, in order. It is also the fence: every append names the sequence that it must follow. */
export class Journal<Entry> {
  constructor(private readonly stream: Stream) {}

  async lastSeq(): Promise<number> {
    return (await this.stream.bounds()).last;
  }

  /** The sequence of the last record that was trimmed away, or 0. */
  async trimmedSeq(): Promise<number> {
    return Math.max(0, (await this.stream.bounds()).first - 1);
  }

  /** Drops the records before the one that holds `position`. */
  trim(position: number): Promise<void> {
    return this.stream.trim(Math.floor(position / entriesPerRecordMax));
  }

  /** Who wrote record `seq`, or null if the journal has no such record. */
  async writerAt(seq: number): Promise<string | null> {
    const message = await this.stream.get(seq);
    return message && this.#decode(message.data).writer;
  }

  /** The commits in the records behind `after`, up to `to`. One whose writer died half-way is left out. */
  async *read(after: number, to: number): AsyncGenerator<Commit<Entry>[]> {
    let open: Commit<Entry> | null = null;
    for await (const messages of this.stream.read(after + 1, to)) {
      const commits: Commit<Entry>[] = [];
      for (const { seq, data } of messages) {
        const { writer, more, inbox, entries } = this.#decode(data);
        const commit: Commit<Entry> = open?.writer === writer ? open : { seq, writer, entries: [] };
        place(entries, seq, commit.entries);
        open = more ? commit : null;
        if (!more) commits.push({ ...commit, seq, inbox });
      }
      yield commits;
    }
  }

  /**
   * Takes the journal over by appending an empty commit, after which no earlier writer can append. The new owner must
   * read up to that marker before it decides anything.
   */
  async claim(signal: AbortSignal, onTrouble: (cause: string) => void): Promise<JournalWriter<Entry>> {
    while (true) {
      const writer = new JournalWriter(this, this.stream, await this.lastSeq(), signal, onTrouble);
      try {
        await writer.append([]);
        return writer;
      } catch (error) {
        if (!(error instanceof Fenced)) throw error;
      }
    }
  }

  #decode(data: Uint8Array): JournalRecord<Entry> {
    return decodeStored<JournalRecord<Entry>>(data, `a record of ${this.stream.name}`);
  }
}

/** One term of ownership. Only one `append` may be in flight. */
export class JournalWriter<Entry> {
  readonly #token = crypto.randomUUID().slice(-12);

  constructor(
    private readonly journal: Journal<Entry>,
    private readonly stream: Stream,
    /** The sequence of the last record. */
    public seq: number,
    private readonly signal: AbortSignal,
    private readonly onTrouble: (cause: string) => void,
  ) {}

  /** Resolves once the commit is on disk. It outlasts any outage, and fails only when fenced or aborted. */
  async append(entries: readonly Entry[], inbox?: InboxProgress): Promise<Commit<Entry>> {
    const texts = entries.map((entry) => JSON.stringify(entry));
    const placed: Placed<Entry>[] = [];
    let start = 0;
    do {
      const end = recordEnd(texts, start);
      const header = end < texts.length ? { writer: this.#token, more: true } : { writer: this.#token, inbox };
      await this.#write(encodeStored(header, "entries", texts.slice(start, end)));
      place(entries.slice(start, end), this.seq, placed);
      start = end;
    } while (start < texts.length);
    return { seq: this.seq, writer: this.#token, inbox, entries: placed };
  }

  async #write(record: Uint8Array): Promise<void> {
    // Tried again and again, this would pass for an outage.
    if (record.length > limits.messageBytesMax) {
      throw new Error(`A record of ${record.length} bytes doesn't fit a message`);
    }
    while (true) {
      this.signal.throwIfAborted();
      try {
        this.seq = await this.stream.publish(record, this.seq);
        return;
      } catch (error) {
        // A timed-out append may still land, and a mismatch may be that very append. Only the record itself can tell.
        const writer = await this.journal.writerAt(this.seq + 1).catch(() => null);
        if (writer === this.#token) return void this.seq++;
        if (writer !== null) throw new Fenced(`Cannot append to ${this.stream.name}: another host has taken it over`);
        this.onTrouble(messageOf(error));
        await pause(100, this.signal);
      }
    }
  }
}

function place<Entry>(entries: readonly Entry[], seq: number, into: Placed<Entry>[]): void {
  entries.forEach((entry, i) => into.push({ position: seq * entriesPerRecordMax + i, entry }));
}

/** Where the record that begins with entry `start` must end. */
function recordEnd(texts: readonly string[], start: number): number {
  let end = start;
  for (let bytes = 0; end < texts.length && end - start < entriesPerRecordMax; end++) {
    bytes += byteLength(texts[end] ?? "") + 1;
    if (bytes > limits.recordBytesMax && end > start) break;
  }
  return end;
}
