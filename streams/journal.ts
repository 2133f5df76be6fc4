import { Damaged, messageOf, Unavailable } from "./base/failure.ts";
import { byteLength, decodeStored, encodeStored, itemsIn } from "./base/format.ts";
import type { JournalRecords } from "./journal_records.ts";
import { limits } from "./base/limits.ts";
import { type LogClient, reasonOf, type Stream, type StreamMessage } from "./log/log_client.ts";
import { padding } from "./padding.ts";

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
  /** The entry as text, if that is at hand. */
  json?: string;
}

/** Entries that count together or not at all. */
export interface Commit<Entry> {
  /** The sequence of its last record. */
  seq: number;
  writer: string;
  inbox?: InboxProgress;
  entries: Placed<Entry>[];
  /** Where the records of an earlier commit begin, whose writer died half-way. */
  abandoned?: number[];
}

export interface RecordText {
  seq: number;
  text: string;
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
/** So many records are fetched at once, of which any may be the one that fails. */
const recordsAtOnceMax = 16;
const runBytesMin = 256 * 1024;
const decoder = new TextDecoder();

/** Another host has written to the journal, so this one is no longer its owner. */
export class Fenced extends Unavailable {}

/** A shard's decisions, in order. It is also the fence: every append names the sequence that it must follow. */
export class Journal<Entry> {
  private readonly stream: Stream;

  /** One that `isThrowaway` is never read, and only gives its entries their positions. */
  constructor(readonly log: LogClient, private readonly records: JournalRecords, readonly isThrowaway = false) {
    this.stream = records.stream;
  }

  get name(): string {
    return this.stream.name;
  }

  /** Roughly how much lies behind record `after`. */
  async bytesBehind(after: number): Promise<number> {
    const [last, { messages, bytes }] = await Promise.all([this.lastSeq(), this.stream.size()]);
    return bytes * Math.min((last - after) / Math.max(messages, 1), 1);
  }

  async lastSeq(): Promise<number> {
    return (await this.stream.bounds()).last;
  }

  /** The sequence of the last record that was trimmed away, or 0. */
  async trimmedSeq(): Promise<number> {
    return await this.records.start() - 1;
  }

  /** Drops the records before the one that holds `position`. */
  trim(position: number, signal: AbortSignal): Promise<void> {
    return this.records.trim(seqOf(position), signal);
  }

  /** Puts other entries at these positions, for good. The former bytes are gone once `vacateTrimmed` is true. */
  async redact(changes: readonly { position: number; json: string | null }[], signal: AbortSignal): Promise<void> {
    const start = await this.records.start();
    const bySeq = Map.groupBy(changes, ({ position }) => seqOf(position));
    const seqs = [...bySeq.keys()].filter((seq) => seq >= start).sort((a, b) => a - b);
    await this.records.rewrite(seqs, ({ seq, data }) => this.#changed(data, bySeq.get(seq) ?? []), signal);
  }

  /** Frees the bytes of all that was trimmed. False if the journal must first be lengthened, with `pad`. */
  vacateTrimmed(signal: AbortSignal): Promise<boolean> {
    return this.records.vacateFirstFile(signal);
  }

  /** For a server that overwrites nothing: leaves redacted bytes in no file but the one that `vacateTrimmed` frees. */
  renewFiles(signal: AbortSignal): Promise<void> {
    return this.records.renewFiles(signal);
  }

  /** Who wrote record `seq`, or null if the journal has no such record. */
  async writerAt(seq: number): Promise<string | null> {
    const record = await this.records.get(seq);
    return record && this.#decode(record).writer;
  }

  /** Rejects with `Damaged` if the journal ends before a record that it once had. NATS cuts a file off at a bad byte. */
  async assertReaches(seq: number): Promise<void> {
    const last = await this.lastSeq();
    // A replica without a leader may give an old end, but only the leader says that a record is missing.
    if (last >= seq || await this.records.get(seq)) return;
    throw new Damaged(`${this.stream.name} ends at record ${last}, and had reached ${seq}`);
  }

  /** The commits in the records behind `after`, up to `to`. One whose writer died half-way is left out. */
  async *read(after: number, to: number): AsyncGenerator<Commit<Entry>[]> {
    const reader = new CommitReader<Entry>(this.name);
    for await (const records of this.texts(after, to)) yield reader.take(records);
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

  /** The records themselves, in runs that are quick to parse. Tells one that is lost from one that is only out of reach, or trimmed. */
  async *texts(after: number, to: number): AsyncGenerator<RecordText[]> {
    let next = after + 1;
    try {
      for await (const messages of this.records.read(next, to)) {
        next = (messages.at(-1)?.seq ?? next - 1) + 1;
        yield* runsOf(messages);
      }
    } catch (error) {
      if (!(error instanceof Unavailable)) throw error;
      for (let seq = next; seq <= Math.min(to, next + recordsAtOnceMax); seq++) {
        if (await this.records.get(seq) || seq < await this.records.start()) continue;
        throw new Damaged(`record ${seq} of ${this.stream.name} is lost`, { cause: error });
      }
      throw error;
    }
  }

  #changed(data: Uint8Array, changes: readonly { position: number; json: string | null }[]): Uint8Array {
    const { entries, ...header } = this.#decode(data);
    const texts = entries.map((entry) => JSON.stringify(entry));
    for (const { position, json } of changes) {
      if (json === null) texts.length = 0;
      else texts[position % entriesPerRecordMax] = json;
    }
    return encodeStored(header, "entries", texts);
  }

  #decode(data: Uint8Array): JournalRecord<Entry> {
    return decodeStored<JournalRecord<Entry>>(data, `a record of ${this.stream.name}`);
  }
}

/** Makes commits of a journal's records, which it is given in order. */
export class CommitReader<Entry> {
  #open: Commit<Entry> | null = null;

  constructor(private readonly journalName: string) {}

  take(records: readonly RecordText[]): Commit<Entry>[] {
    const commits: Commit<Entry>[] = [];
    for (const { seq, text } of records) {
      const { writer, more, inbox, entries } = decodeStored<JournalRecord<Entry>>(
        text,
        `a record of ${this.journalName}`,
      );
      const commit: Commit<Entry> = this.#open?.writer === writer
        ? this.#open
        : { seq, writer, entries: [], abandoned: startsOf(this.#open) };
      place(entries, seq, commit.entries, itemsIn(text, "entries", entries.length));
      this.#open = more ? commit : null;
      if (!more) commits.push({ ...commit, seq, inbox });
    }
    return commits;
  }
}

/** One term of ownership. Only one `append` may be in flight. */
export class JournalWriter<Entry> {
  readonly #token: string;

  constructor(
    private readonly journal: Journal<Entry>,
    private readonly stream: Stream,
    /** The sequence of the last record. */
    public seq: number,
    private readonly signal: AbortSignal,
    private readonly onTrouble: (cause: string) => void,
  ) {
    this.#token = journal.log.random.uuid().slice(-12);
  }

  /** Resolves once the commit is on disk. It outlasts any outage, and fails only when fenced or aborted. */
  async append(entries: readonly Entry[], inbox?: InboxProgress): Promise<Commit<Entry>> {
    const { isThrowaway } = this.journal;
    const texts = entries.map((entry) => isThrowaway ? "0" : JSON.stringify(entry));
    const placed: Placed<Entry>[] = [];
    let start = 0;
    do {
      const end = recordEnd(texts, start);
      const header = end < texts.length ? { writer: this.#token, more: true } : { writer: this.#token, inbox };
      await this.#write(encodeStored(header, "entries", texts.slice(start, end)));
      place(entries.slice(start, end), this.seq, placed, isThrowaway ? null : texts.slice(start, end));
      start = end;
    } while (start < texts.length);
    return { seq: this.seq, writer: this.#token, inbox, entries: placed };
  }

  /** Appends nothing but bytes, enough to leave the stream's present file behind. */
  async pad(): Promise<void> {
    for (const record of padding({ writer: this.#token }, "entries")) await this.#write(record);
  }

  async #write(record: Uint8Array): Promise<void> {
    // Tried again and again, this would pass for an outage.
    if (record.length > limits.messageBytesMax) {
      throw new Error(`A record of ${record.length} bytes doesn't fit a message`);
    }
    while (true) {
      this.signal.throwIfAborted();
      try {
        this.seq = await this.stream.append(record, this.seq);
        return;
      } catch (error) {
        // A timed-out append may still land, and a mismatch may be that very append. Only the record itself can tell.
        const writer = await this.journal.writerAt(this.seq + 1).catch(() => null);
        if (writer === this.#token) return void this.seq++;
        if (writer !== null) throw new Fenced(`Cannot append to ${this.stream.name}: another host has taken it over`);
        if (reasonOf(error) === "conflict") await this.journal.assertReaches(this.seq).catch(unlessOutage);
        this.onTrouble(messageOf(error));
        await this.journal.log.clock.sleep(limits.retryMs, this.signal);
      }
    }
  }
}

function unlessOutage(error: unknown): void {
  if (error instanceof Damaged || !(error instanceof Unavailable)) throw error;
}

function* runsOf(messages: StreamMessage[]): Generator<RecordText[]> {
  let [start, bytes] = [0, 0];
  for (const [i, { data }] of messages.entries()) {
    if ((bytes += data.length) < runBytesMin && i < messages.length - 1) continue;
    yield messages.slice(start, i + 1).map(({ seq, data }) => ({ seq, text: decoder.decode(data) }));
    [start, bytes] = [i + 1, 0];
  }
}

function seqOf(position: number): number {
  return Math.floor(position / entriesPerRecordMax);
}

/** The position of each record of an unfinished commit. */
function startsOf(commit: Commit<unknown> | null): number[] | undefined {
  return commit?.entries.map(({ position }) => position).filter((position) => position % entriesPerRecordMax === 0);
}

function place<Entry>(
  entries: readonly Entry[],
  seq: number,
  into: Placed<Entry>[],
  texts: readonly string[] | null,
): void {
  entries.forEach((entry, i) => into.push({ position: seq * entriesPerRecordMax + i, entry, json: texts?.[i] }));
}

/** Where the record that begins with entry `start` must end. */
function recordEnd(texts: readonly string[], start: number): number {
  // A UTF-16 unit takes three bytes at most, so most commits need no counting.
  const length = texts.reduce((sum, text) => sum + text.length + 2, 0);
  if (3 * length <= limits.recordBytesMax && texts.length <= entriesPerRecordMax) return texts.length;
  let end = start;
  for (let bytes = 0; end < texts.length && end - start < entriesPerRecordMax; end++) {
    bytes += byteLength(texts[end] ?? "") + 2;
    if (bytes > limits.recordBytesMax && end > start) break;
  }
  return end;
}
