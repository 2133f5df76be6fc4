import type { Database } from "../../runtime/database.ts";
import type { NoteEvent } from "../model/entry.ts";
import { NoteHistory } from "../model/note_history.ts";
import { isArchived } from "../model/note_lifecycle.ts";
import { evolve, type HeldNote, type NoteKey } from "../model/note.ts";

/**
 * A note's `seq` is the position of its current revision in `events`, which holds the text. `note_events` has the note
 * as each event left it, with the positions of its revision after that event and before it.
 */
export const notesSchema = `
  CREATE TABLE notes (
    id INTEGER PRIMARY KEY, subject TEXT, space TEXT, name TEXT, seq INTEGER,
    type TEXT, state TEXT, archived INTEGER, closed INTEGER, trashed INTEGER, parent TEXT, trust TEXT,
    written INTEGER, forgotten INTEGER, json TEXT
  );
  CREATE UNIQUE INDEX notes_by_name ON notes (subject, space, name);
  CREATE INDEX notes_by_age ON notes (written, subject, seq);
  CREATE INDEX notes_of_subject_by_age ON notes (subject, written, seq);
  CREATE INDEX notes_by_parent ON notes (subject, space, parent, name) WHERE parent IS NOT NULL;
  CREATE TABLE note_causes (note INTEGER, subject TEXT, space TEXT, cause TEXT, PRIMARY KEY (note, cause)) WITHOUT ROWID;
  CREATE INDEX note_effects ON note_causes (subject, space, cause);
  CREATE TABLE note_events (
    seq INTEGER PRIMARY KEY, note INTEGER, tx INTEGER, revision INTEGER, previous INTEGER, json TEXT
  );
  CREATE INDEX events_of_note ON note_events (note, seq, tx);
  CREATE INDEX note_changes ON note_events (seq) WHERE previous IS NOT NULL;
`;

export interface NoteRow {
  id: number;
  seq: number;
  json: string;
}

/** The notes of one shard's subjects. It keeps nothing in memory, so a draft's savepoint undoes all that it does. */
export class NoteIndex {
  constructor(readonly db: Database) {}

  row({ subject, space, name }: NoteKey): NoteRow | undefined {
    const sql = "SELECT id, seq, json FROM notes WHERE subject = ? AND space = ? AND name = ?";
    return this.db.get(sql, subject, space, name);
  }

  /** The row that the note had at `txAt`. It doesn't say whether that revision was forgotten. */
  rowAt({ subject, space, name }: NoteKey, txAt: number): NoteRow | undefined {
    const sql = `SELECT note AS id, revision AS seq, json FROM note_events
      WHERE note = (SELECT id FROM notes WHERE subject = ? AND space = ? AND name = ?) AND tx <= ?
      ORDER BY note_events.seq DESC LIMIT 1`;
    return this.db.get(sql, subject, space, name, txAt);
  }

  note(key: NoteKey): HeldNote | undefined {
    const row = this.row(key);
    return row && JSON.parse(row.json);
  }

  /** The revision that a row names. */
  revision({ seq }: Pick<NoteRow, "seq">): NoteEvent {
    const event = this.db.document<NoteEvent>("SELECT json FROM events WHERE seq = ?", seq);
    if (!event) throw new Error(`the index has no event at ${seq}, where a note has its text`);
    return event;
  }

  /** Without the texts. */
  history(key: NoteKey): NoteHistory {
    const sql = `SELECT json_remove(events.json, '$.text') AS json FROM note_events JOIN events USING (seq)
      WHERE note = ? ORDER BY seq`;
    return new NoteHistory(this.db.documents(sql, this.row(key)?.id ?? null));
  }

  /** Folds in an event that lies at `seq` of `events`. */
  apply(event: NoteEvent, seq: number): void {
    const row = this.row(event);
    if (row && event.undo) return this.#undo(row, event, seq);
    const note = evolve(row && JSON.parse(row.json), event);
    if (!note) return;
    const { subject, space, name } = note;
    const id = row?.id ?? Number(
      this.db.run("INSERT INTO notes (subject, space, name) VALUES (?, ?, ?)", subject, space, name).lastInsertRowid,
    );
    this.#save(id, note);
    this.#addEvent(id, event, seq);
    if (event.change === "write") this.#show(id, note);
    this.#keepVersion(note, seq);
  }

  /** Leaves the tables as they would be had this revision been blank from the start. */
  forget(revision: NoteKey & { eventId: string }): void {
    const row = this.row(revision);
    if (!row) return;
    const note: HeldNote = JSON.parse(row.json);
    if (note.revisionId === revision.eventId) this.#save(row.id, { ...note, forgotten: true });
  }

  #undo({ id, json }: NoteRow, event: NoteEvent, seq: number): void {
    this.#addEvent(id, event, seq);
    const before: HeldNote = JSON.parse(json);
    const note = this.history(before).note(before);
    this.#save(id, note);
    if (note.revisionId !== before.revisionId) this.#show(id, note);
    this.#keepVersion(note, seq);
  }

  #addEvent(id: number, { txTime }: NoteEvent, seq: number): void {
    const sql = "INSERT INTO note_events (seq, note, tx, previous) SELECT ?, id, ?, seq FROM notes WHERE id = ?";
    this.db.run(sql, seq, txTime, id);
  }

  /** The event at `seq` has left the note like this. */
  #keepVersion(note: HeldNote, seq: number): void {
    const sql = "UPDATE note_events SET revision = (SELECT seq FROM notes WHERE id = note), json = ? WHERE seq = ?";
    this.db.run(sql, JSON.stringify({ ...note, forgotten: undefined }), seq);
  }

  /** The note has another current revision. */
  #show(id: number, { revisionId, subject, space, causes }: HeldNote): void {
    this.db.run("UPDATE notes SET seq = (SELECT seq FROM events WHERE id = ?) WHERE id = ?", revisionId, id);
    this.db.run("DELETE FROM note_causes WHERE note = ?", id);
    for (const cause of causes) {
      this.db.run("INSERT OR IGNORE INTO note_causes VALUES (?, ?, ?, ?)", id, subject, space, cause);
    }
  }

  #save(id: number, note: HeldNote): void {
    const sql = `UPDATE notes SET (type, state, parent, trust, written, archived, closed, trashed, forgotten, json)
      = (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) WHERE id = ?`;
    const { type, state, parent = null, trust, writtenMs } = note;
    const flags = [isArchived(state), note.closed, note.trashed, note.forgotten === true].map(Number);
    this.db.run(sql, type, state, parent, trust, writtenMs, ...flags, JSON.stringify(note), id);
  }
}
