import { compareText } from "../../../streams/base/names.ts";
import { Cache } from "../../runtime/cache.ts";
import { type Database, waitingRowsMax } from "../../runtime/database.ts";

/** A gateway's ids rise with time, and their first three characters stay the same for about a year. */
const gatewayId = /^0[0-9A-Z]{2}./;
const headLength = 3;

/** Tells nearly every write that its id is new, without a search that would put its shard's waiting events in one by one. */
export class KnownIds {
  /** The greatest of a gateway's ids, for each way of beginning. */
  readonly #greatest = new Cache<string, string>();
  /** Those of the last events, among which are all that still wait. */
  readonly #latest = new Cache<string, true>(2 * waitingRowsMax);

  constructor(private readonly db: Database) {}

  /** True only if no event or refusal has this id. False says nothing. */
  isNew(id: string): boolean {
    const greatest = gatewayId.test(id) && this.#greatest.obtain(id.slice(0, headLength), (head) => this.#load(head));
    if (greatest !== false && compareText(id, greatest) > 0) return true;
    const sql = "SELECT 1 FROM events WHERE id = ?1 UNION ALL SELECT 1 FROM refusals WHERE id = ?1";
    return !this.#latest.has(id) && !this.db.findsEarlier(sql, id);
  }

  note(id: string, of: "event" | "refusal"): void {
    if (of === "event") this.#latest.set(id, true);
    const head = id.slice(0, headLength);
    const greatest = this.#greatest.get(head);
    if (greatest !== undefined && compareText(id, greatest) > 0) this.#greatest.set(head, id);
  }

  #load(head: string): string {
    const greatestIn = (table: string): string => `SELECT max(id) AS id FROM ${table} WHERE id >= ?1 AND id < ?2`;
    const sql = `SELECT max(id) AS id FROM (${greatestIn("events")} UNION ALL ${greatestIn("refusals")})`;
    const beyond = head.slice(0, -1) + String.fromCharCode(head.charCodeAt(headLength - 1) + 1);
    return this.db.value<string>(sql, head, beyond) ?? "";
  }
}
