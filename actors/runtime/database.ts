import { DatabaseSync, type SQLInputValue, type StatementSync } from "node:sqlite";
import { limits } from "../../streams/limits.ts";
import { zeroGaps } from "./free_space.ts";

export type SqlValue = SQLInputValue;

/**
 * The SQLite file behind an index. It is a cache, and is tuned as one: a transaction stays open across many journal
 * commits, and everything reads through this one connection. A crash loses what came after the last `save`.
 */
export class Database {
  readonly #db: DatabaseSync;
  readonly #statements = new Map<string, StatementSync>();
  readonly #deferred = new Map<string, Map<string | number, () => SqlValue[]>>();

  constructor(private readonly path: string) {
    this.#db = new DatabaseSync(path);
    try {
      this.#db.exec(`
        PRAGMA locking_mode = EXCLUSIVE;
        PRAGMA journal_mode = WAL;
        PRAGMA synchronous = NORMAL;
        PRAGMA secure_delete = ON;
        PRAGMA temp_store = MEMORY;
        PRAGMA cache_size = -${limits.indexCacheBytesMax / 1024};
        PRAGMA journal_size_limit = ${limits.indexCacheBytesMax};
        BEGIN;
      `);
    } catch (error) {
      this.#db.close();
      throw error;
    }
  }

  exec(script: string): void {
    this.#runDeferred();
    this.#db.exec(script);
  }

  /** Runs a statement that doesn't depend on any deferred one. */
  run(sql: string, ...values: SqlValue[]): { lastInsertRowid: number | bigint; changes: number | bigint } {
    return this.#statement(sql).run(...values);
  }

  /** Runs an upsert some time before the next read or save. Of several with one `key`, only the last is run. */
  defer(sql: string, key: string | number, ...values: SqlValue[]): void {
    this.deferLazily(sql, key, () => values);
  }

  /** The same, for values that are costly to make. */
  deferLazily(sql: string, key: string | number, values: () => SqlValue[]): void {
    this.#deferred.getOrInsertComputed(sql, () => new Map()).set(key, values);
  }

  /** Runs a statement after every deferred one. */
  change(sql: string, ...values: SqlValue[]): void {
    this.#runDeferred();
    this.run(sql, ...values);
  }

  // SQL text can't be typed, so the readers take the caller's word for the shape of a row.

  get<Row>(sql: string, ...values: SqlValue[]): Row | undefined {
    this.#runDeferred();
    return this.peek(sql, ...values);
  }

  /** Like `get`, for a table that is never written by `defer`. */
  peek<Row>(sql: string, ...values: SqlValue[]): Row | undefined {
    return this.#statement(sql).get(...values) as Row | undefined;
  }

  all<Row>(sql: string, ...values: SqlValue[]): Row[] {
    this.#runDeferred();
    return this.#statement(sql).all(...values) as Row[];
  }

  /** Rows on demand. Finish or leave the loop before anything is awaited. */
  each<Row>(sql: string, ...values: SqlValue[]): Iterable<Row> {
    this.#runDeferred();
    return this.#statement(sql).iterate(...values) as Iterable<Row>;
  }

  save(): void {
    this.exec("COMMIT; BEGIN");
  }

  /** Saves, empties the write-ahead log, and zeroes the free space of some pages. Gives the next page, or null. */
  sweep(fromPage: number): number | null {
    this.exec("COMMIT; PRAGMA wal_checkpoint(TRUNCATE)");
    try {
      return zeroGaps(this.path, fromPage);
    } finally {
      // A page that stayed in the cache would bring its old bytes back to the file.
      this.exec("PRAGMA shrink_memory; BEGIN");
    }
  }

  /** Closes the file, dropping whatever was not saved. */
  close(): void {
    this.#db.close();
  }

  #runDeferred(): void {
    if (this.#deferred.size === 0) return;
    for (const [sql, rows] of this.#deferred) for (const values of rows.values()) this.run(sql, ...values());
    this.#deferred.clear();
  }

  #statement(sql: string): StatementSync {
    let statement = this.#statements.get(sql);
    if (!statement) this.#statements.set(sql, statement = this.#db.prepare(sql));
    return statement;
  }
}

/** Whether `error` says that the file is damaged, so that only a rebuild helps. */
export function isCorruption(error: unknown): boolean {
  return error instanceof Error && /malformed|not a database|no such table/.test(error.message);
}
