import type { CognetIndex } from "./index/cognet_index.ts";

export interface BlobSearch {
  body: string;
  uri: string;
  among: "stimuli" | "outputs";
  /** From the previous answer. */
  before?: number;
}

/** So many rows are looked at in one go, since the shard does nothing else meanwhile. */
const rowsMax = 2_000;

const statements = {
  stimuli: "SELECT n AS at, instr(json, ?) AS found FROM events WHERE body = ? AND n < ? ORDER BY n DESC LIMIT ?",
  outputs: `SELECT position AS at, instr(json, ?) AS found FROM emitted CROSS JOIN ticks USING (position)
    WHERE kind = 'outputs' AND body = ? AND emitted.position < ? ORDER BY emitted.position DESC LIMIT ?`,
};

/** Whether a body's record names a blob, or else where to go on looking. The newest come first, as they are asked for most. */
export function searchForBlob(index: CognetIndex, search: BlobSearch): boolean | { before: number } {
  const { body, uri, among, before = Number.MAX_SAFE_INTEGER } = search;
  let [rows, reached] = [0, before];
  for (
    const { at, found } of index.db.each<{ at: number; found: number }>(statements[among], uri, body, before, rowsMax)
  ) {
    if (found) return true;
    [rows, reached] = [rows + 1, at];
  }
  return rows === rowsMax && { before: reached };
}
