import { limits } from "../../../streams/base/limits.ts";
import type { Batch, Database } from "../../runtime/database.ts";
import type { KeyEntry } from "../model/entry.ts";

/** Keys are hashes, so each goes to another page of an index. Their first digits make a much smaller one than they would. */
export const keysSchema = `
  CREATE TABLE keys (position INTEGER PRIMARY KEY, key TEXT, payload TEXT, requestId TEXT, tx INTEGER);
  CREATE INDEX keys_by_start ON keys (substr(key, 1, 10));
`;

const keyRows: Batch = { table: "keys", columns: 5 };
const expireEveryMs = 1_000;

export type Binding = Pick<KeyEntry, "payload" | "requestId" | "txTime">;

/** The idempotency keys that hash to one shard. */
export class Keys {
  /** Those of the last commit that had any, since each is asked for as soon as it is bound. */
  readonly #latest = new Map<string, Binding>();
  #latestTx = 0;
  #expiredMs = 0;

  constructor(private readonly db: Database) {}

  apply({ key, payload, requestId, txTime }: KeyEntry, position: number): void {
    // By the journal's own times, so that every index of it has the same keys.
    const expiredMs = txTime - txTime % expireEveryMs - limits.idempotencyMs;
    const expire = `DELETE FROM keys
      WHERE position < coalesce((SELECT position FROM keys WHERE tx > ? ORDER BY position LIMIT 1), ?)`;
    if (expiredMs !== this.#expiredMs) this.db.run(expire, this.#expiredMs = expiredMs, position);
    this.db.append(keyRows, position, key, payload, requestId, txTime);
    if (txTime !== this.#latestTx) this.#latest.clear();
    this.#latestTx = txTime;
    this.#latest.set(key, { payload, requestId, txTime });
  }

  /** The request that a key was first used for. */
  binding(key: string): Binding | undefined {
    const sql = `SELECT payload, requestId, tx AS txTime FROM keys INDEXED BY keys_by_start
      WHERE substr(key, 1, 10) = substr(?1, 1, 10) AND key = ?1 ORDER BY position DESC`;
    return this.#latest.get(key) ?? this.db.get(sql, key);
  }
}
