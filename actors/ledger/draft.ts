import { echoesOf } from "./blanking.ts";
import type { Holdings, StoredFact } from "./decide.ts";
import { isWrite, keyOf, type LedgerEvent, type RetractEvent, type Source, type WriteEvent } from "./entry.ts";
import type { LedgerIndex } from "./ledger_index.ts";
import type { HeldNote, NoteKey } from "./notes/note.ts";
import { traitsOf } from "./timelines.ts";

/**
 * The events of a commit that is being decided, so that each subject's commands see those before them.
 *
 * Most writes look at nothing. When one does, its subject's undecided events go into the index inside a savepoint,
 * which is rolled back before anything else can run. So there is one way to read a ledger, committed or not.
 */
export class Draft implements Disposable {
  readonly #unseen = new Map<string, LedgerEvent[]>();
  readonly #stored: LedgerEvent[] = [];
  /** The traits of each subject's writes in this commit. */
  readonly #traits = new Map<string, number>();

  constructor(private readonly index: LedgerIndex) {}

  add(event: LedgerEvent): void {
    this.#unseen.getOrInsertComputed(event.subject, () => []).push(event);
    const traits = isWrite(event) ? traitsOf(event) : 0;
    if (traits !== 0) this.#traits.set(event.subject, traits | (this.#traits.get(event.subject) ?? 0));
  }

  /** At least the traits of the timeline that `event` would go on. It costs no savepoint. */
  traitsOf(event: WriteEvent): number {
    return (this.index.timelines.find(event)?.traits ?? 0) | (this.#traits.get(event.subject) ?? 0);
  }

  holdingsOf(subject: string): Holdings {
    return {
      fact: (factId: string): StoredFact | undefined => this.indexFor(subject).fact(factId),
      source: (id: string): Source | undefined => this.indexFor(subject).source(id)?.event,
      retractionOf: (factId: string): RetractEvent | undefined => this.indexFor(subject).retractionOf(factId),
      echoesOf: (factId: string): string[] => {
        const fact = this.indexFor(subject).fact(factId);
        return fact ? echoesOf(this.index.db, fact) : [];
      },
      successorOf: (factId: string): string | undefined =>
        this.indexFor(subject).db.get<{ id: string }>(
          `SELECT later.id FROM events AS fact JOIN events AS later INDEXED BY events_by_timeline USING (timeline)
           WHERE fact.id = ? AND later.seq > fact.seq AND later.retracted IS NULL ORDER BY later.seq LIMIT 1`,
          factId,
        )?.id,
      note: (key: NoteKey): HeldNote | undefined => this.indexFor(subject).notes.note(key),
      lastKey: (): string | null => {
        const last = this.#unseen.get(subject)?.at(-1);
        return last ? keyOf(last) : this.index.lastKey(subject);
      },
    };
  }

  [Symbol.dispose](): void {
    if (this.#stored.length === 0) return;
    this.index.db.exec("ROLLBACK TO draft; RELEASE draft");
    for (const event of this.#stored) if (isWrite(event)) this.index.timelines.evict(event);
  }

  /** The index, with all that has been decided for `subject`. */
  indexFor(subject: string): LedgerIndex {
    for (const event of this.#unseen.get(subject) ?? []) {
      if (this.#stored.length === 0) this.index.db.exec("SAVEPOINT draft");
      this.index.store(event, this.index.end + this.#stored.push(event));
    }
    this.#unseen.delete(subject);
    return this.index;
  }
}
