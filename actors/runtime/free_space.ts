/**
 * SQLite's `secure_delete` zeroes the rows that it deletes, but not the copies that a row leaves behind when it moves to
 * another page. Those lie in the gap between a page's cell pointers and its cells, which SQLite never reads. VACUUM would
 * remove them, and stop the thread for as long as it takes to rewrite the whole file. This does it in short steps.
 */

export const pageBytes = 8_192;
const pagesPerStep = 1_024;

/** The size of a b-tree page's header, by its first byte. Other pages begin with a page number, so with 0 or 1. */
const headerBytes = new Map([[2, 12], [5, 12], [10, 8], [13, 8]]);

/** Zeroes the gaps in some pages, from page `from`, counting from 0. Gives the page to go on from, or null at the end. */
export function zeroGaps(path: string, from: number): number | null {
  using file = Deno.openSync(path, { read: true, write: true });
  const pages = new Uint8Array(pagesPerStep * pageBytes);
  file.seekSync(from * pageBytes, Deno.SeekMode.Start);
  let length = 0;
  for (let read; length < pages.length && (read = file.readSync(pages.subarray(length)));) length += read;
  const view = new DataView(pages.buffer);
  let hasWritten = false;
  // The first page holds only the schema, and begins with the file's header, whose first byte is no page's.
  for (let page = 0; page + pageBytes <= length; page += pageBytes) {
    const header = headerBytes.get(view.getUint8(page));
    if (header === undefined) continue;
    const start = page + header + 2 * view.getUint16(page + 3);
    const gap = pages.subarray(start, page + view.getUint16(page + 5));
    if (isZero(gap)) continue;
    file.seekSync(from * pageBytes + start, Deno.SeekMode.Start);
    file.writeSync(gap.fill(0));
    hasWritten = true;
  }
  if (hasWritten) file.syncDataSync();
  return length < pages.length ? null : from + pagesPerStep;
}

function isZero(bytes: Uint8Array): boolean {
  for (let i = 0; i < bytes.length; i++) if (bytes[i] !== 0) return false;
  return true;
}
