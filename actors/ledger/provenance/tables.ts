import { Cache } from "../../runtime/cache.ts";
import type { Batch, Database } from "../../runtime/database.ts";
import type { LedgerEvent, Origin, ReadEntry, Reader } from "../model/entry.ts";

/** `reads` is on the shard of its reader. The other two are on the shard of the event at `seq`. */
export const provenanceSchema = `
  CREATE TABLE reads (id TEXT, reader TEXT, step INTEGER, PRIMARY KEY (id, reader, step)) WITHOUT ROWID;
  CREATE INDEX reads_by_reader ON reads (reader, step);
  CREATE TABLE authorship (reader TEXT, step INTEGER, seq INTEGER, PRIMARY KEY (reader, step, seq)) WITHOUT ROWID;
  CREATE TABLE derivations (id TEXT, seq INTEGER, PRIMARY KEY (id, seq)) WITHOUT ROWID;
`;

const readRows: Batch = { table: "reads", columns: 3, ifPresent: "IGNORE" };
const authorshipRows: Batch = { table: "authorship", columns: 3 };

/** Names a reader in tables and maps, and decides which shard keeps its reads. It must never change. */
export function readerKey(reader: Reader): string {
  return JSON.stringify(
    "cognet" in reader ? ["tick", reader.cognet, reader.body] : ["call", reader.actor, reader.session],
  );
}

export function readerOfKey(key: string): Reader {
  const [kind, first, second]: [string, string, string] = JSON.parse(key);
  return kind === "tick" ? { cognet: first, body: second } : { actor: first, session: second };
}

/** What the receiver of a message is recorded to have read: the tick that sent it. One sender's sort by their ticks. */
export function messageSource(sender: string, step: number): string {
  return `${sender}@${String(step).padStart(16, "0")}`;
}

/** The sender's key and step, if `id` is the source of a message. */
export function senderIn(id: string): { reader: string; step: number } | null {
  const [, reader, step] = /^(\["tick",.*\])@(\d{16})$/s.exec(id) ?? [];
  return reader === undefined ? null : { reader, step: Number(step) };
}

/** The reader that made an event, and how far it had got by then. Null for a call that named no session. */
export function authorOf({ actor, receipt: { tick, session } }: Origin): { reader: Reader; step: number } | null {
  if (tick) return { reader: { cognet: tick.cognet, body: tick.body }, step: tick.n };
  return session ? { reader: { actor, session: session.name }, step: session.step } : null;
}

/** What the index holds of who read what, and of who wrote what after that. */
export class ProvenanceTables {
  /** Asking the table would put each commit's reads into it on their own. */
  readonly #lastSteps = new Cache<string, number>();

  constructor(private readonly db: Database) {}

  storeRead({ reader, step, ids }: ReadEntry): void {
    const key = readerKey(reader);
    if (ids.length > 0) this.#lastSteps.set(key, Math.max(this.lastStep(key), step));
    for (const id of ids) this.db.append(readRows, id, key, step);
  }

  storeLinks(event: LedgerEvent, seq: number): void {
    const author = authorOf(event);
    if (author) this.db.append(authorshipRows, readerKey(author.reader), author.step, seq);
    if (!("derivedFrom" in event) || !event.derivedFrom) return;
    for (const id of event.derivedFrom) this.db.run("INSERT OR IGNORE INTO derivations VALUES (?, ?)", id, seq);
  }

  /** The step of a reader's last read, or 0. */
  lastStep(key: string): number {
    const sql = "SELECT max(step) FROM reads WHERE reader = ?";
    return this.#lastSteps.obtain(key, () => this.db.value<number>(sql, key) ?? 0);
  }

  /** Whether a reader is known to have read `id` at a step from `from` to `to`. */
  hasRead(key: string, id: string, from: number, to: number): boolean {
    const sql = "SELECT 1 FROM reads WHERE id = ? AND reader = ? AND step BETWEEN ? AND ?";
    return this.db.get(sql, id, key, from, to) !== undefined;
  }
}
