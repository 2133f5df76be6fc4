import type { Database } from "../../runtime/database.ts";
import { wordsOf, wordsVersion } from "./words.ts";

/**
 * The terms of each note's current revision. The table keeps its own copy of them, since a contentless one can't
 * delete securely. The `ascii` tokenizer only splits at the spaces that are put between them.
 */
export const wordsSchema = `
  -- Terms of version ${wordsVersion}.
  CREATE VIRTUAL TABLE note_words USING fts5 (name, text, tokenize = 'ascii', columnsize = 0);
  INSERT INTO note_words (note_words, rank) VALUES ('secure-delete', 1);
  CREATE VIRTUAL TABLE note_terms USING fts5vocab (note_words, instance);
`;

export class WordIndex {
  constructor(private readonly db: Database) {}

  /** Gives the number of terms that the note now has. */
  put(id: number, name: string, text: string): number {
    const [ofName, ofText] = [termsOf(name), termsOf(text)];
    this.db.run("REPLACE INTO note_words (rowid, name, text) VALUES (?, ?, ?)", id, ofName.join(" "), ofText.join(" "));
    return ofName.length + ofText.length;
  }

  remove(id: number): 0 {
    this.db.run("DELETE FROM note_words WHERE rowid = ?", id);
    return 0;
  }
}

function termsOf(text: string): string[] {
  return Array.from(wordsOf(text), ({ term }) => term);
}
