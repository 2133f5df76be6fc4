/** What an index has erased, and the journal may still hold. */

import type { Database } from "./database.ts";

/** `unswept` has a row for as long as the index's own file may hold erased bytes. */
export const blanksSchema = `
  CREATE TABLE blanks (position INTEGER PRIMARY KEY, json TEXT);
  CREATE TABLE unswept (id INTEGER PRIMARY KEY, count INTEGER);
`;

/** Notes that the journal's entry at `position` must become `entry`. The shard's owner sees to that. */
export function noteBlank(db: Database, position: number, entry: unknown): void {
  db.run("REPLACE INTO blanks VALUES (?, ?)", position, JSON.stringify(entry));
  db.run("INSERT INTO unswept VALUES (1, 1) ON CONFLICT DO UPDATE SET count = count + 1");
}
