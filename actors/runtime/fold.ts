import type { Commit } from "../../streams/journal.ts";
import { noteAbandoned } from "./blanks.ts";
import type { Database } from "./database.ts";
import { Senders, sendersSchema } from "./senders.ts";

export const foldSchema = `
  CREATE TABLE progress (id INTEGER PRIMARY KEY, identity TEXT, seq INTEGER, writer TEXT, inbox INTEGER);
  ${sendersSchema}
`;

/** More would make the save itself hold up the thread. */
const unsavedEntriesMax = 40_000;

export interface Progress {
  /** The store and the schema that this index was made for. */
  identity: string;
  /** The last journal record applied, and who wrote it. */
  seq: number;
  writer: string;
  /** The last inbox message that this record accounts for. */
  inbox: number;
}

/** One kind of shard's tables. */
export interface Tables<Entry> {
  /** Folds one journal entry into the index. It decides nothing and has no other effect. `json` is its text, if at hand. */
  apply(entry: Entry, position: number, json?: string): void;
}

/** Puts a journal's commits into an index, and saves them together with how far it has got. */
export class Fold<Entry> {
  readonly senders: Senders;
  #unsavedEntries = 0;

  constructor(private readonly db: Database, private readonly tables: Tables<Entry>, public at: Progress) {
    this.senders = new Senders(db);
  }

  get isSaveDue(): boolean {
    return this.#unsavedEntries > unsavedEntriesMax;
  }

  apply({ seq, writer, inbox, entries, abandoned = [] }: Commit<Entry>): void {
    for (const { entry, position, json } of entries) this.tables.apply(entry, position, json);
    for (const position of abandoned) noteAbandoned(this.db, position);
    if (inbox) this.senders.note(inbox.senders);
    this.at = { identity: this.at.identity, seq, writer, inbox: inbox?.seq ?? this.at.inbox };
    this.#unsavedEntries += entries.length;
  }

  save(): void {
    const { identity, seq, writer, inbox } = this.at;
    this.db.run("REPLACE INTO progress VALUES (1, ?, ?, ?, ?)", identity, seq, writer, inbox);
    this.db.save();
    this.#unsavedEntries = 0;
  }
}
