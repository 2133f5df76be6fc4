import { type Clock, systemClock } from "../../streams/base/clock.ts";
import { DatabaseSync, type SQLInputValue, type StatementSync } from "node:sqlite";
import { limits } from "../../streams/base/limits.ts";
import { replaceIndex } from "./index_files.ts";
import { WriteLog } from "./write_log.ts";

export type SqlValue = SQLInputValue;

const pageBytes = 8_192;

/** How whole rows go into a table, many to a statement. Declare each once: rows wait together by this very object. */
export interface Batch {
  table: string;
  columns: number;
  /** What becomes of a row whose key is taken. Without this or `upsert`, that is an error. */
  ifPresent?: "REPLACE" | "IGNORE";
  /** What follows `ON CONFLICT`. */
  upsert?: string;
}

/** The rows that wait for one batch. */
interface Backlog extends Batch {
  /** The statement for each of `rowsAtOnce`. */
  inserts: { sql: string; valueCount: number }[];
  values: SqlValue[];
  keyed: Map<string | number, () => SqlValue[]>;
}

/** It gives rows as arrays. The driver's own objects cost half as much again as making them here does. */
interface Prepared {
  statement: StatementSync;
  columns: string[];
  words: Set<string>;
}

/** A statement opens a cursor on each of its table's indexes, which costs more than the row that it then inserts. */
const rowsAtOnce = [128, 16, 4, 1] as const;
/** No more of the rows that are given to `append` wait for one batch. */
export const waitingRowsMax = rowsAtOnce[0];

/**
 * The SQLite file behind an index. It is a cache, and is tuned as one: a transaction stays open across many journal
 * commits, and every query reads through this one connection. A crash loses what came after the last `save`.
 *
 * Rows that are given to `append` or `defer` wait, and go in together before any statement that names their table.
 *
 * So any call, even a read, can lose earlier writes: the waiting rows may fail to go in, and on a full disk SQLite rolls
 * the whole transaction back. Every later call then throws, or a `save` would vouch for rows that aren't there.
 */
export class Database implements Disposable {
  #db: DatabaseSync;
  readonly #statements = new Map<string, Prepared>();
  readonly #backlogs = new WeakMap<Batch, Backlog>();
  readonly #waiting = new Set<Backlog>();
  #loss: unknown = null;
  #writes: WriteLog | null = null;

  /** Long reads pace themselves by `clock`. */
  constructor(readonly path: string, readonly clock: Clock = systemClock) {
    this.#db = connect(path);
  }

  exec(script: string): void {
    this.#assertWhole();
    for (const backlog of this.#waiting) this.#flush(backlog);
    this.#db.exec(script);
    this.#writes?.add({ sql: script });
  }

  run(sql: string, ...values: SqlValue[]): { lastInsertRowid: number | bigint; changes: number | bigint } {
    const result = this.#ready(sql).statement.run(...values);
    this.#writes?.add({ sql, values });
    return result;
  }

  /** Inserts one row, soon. */
  append(batch: Batch, ...values: SqlValue[]): void {
    const backlog = this.#backlog(batch);
    if (backlog.values.push(...values) === batch.columns * waitingRowsMax) this.#insert(backlog);
  }

  /** The same, but of several rows with one `key` only the last is written, and only its `values` are made. */
  defer(batch: Batch, key: string | number, values: () => SqlValue[]): void {
    this.#backlog(batch).keyed.set(key, values);
  }

  // SQL text can't be typed, so the readers take the caller's word for the shape of a row.

  get<Row>(sql: string, ...values: SqlValue[]): Row | undefined {
    const { statement, columns } = this.#query(sql, values);
    const tuple = statement.get(...values);
    return tuple && named(columns, tuple);
  }

  all<Row>(sql: string, ...values: SqlValue[]): Row[] {
    const { statement, columns } = this.#query(sql, values);
    return statement.all(...values).map((tuple) => named(columns, tuple));
  }

  /** The first column of the first row, unless that is NULL. */
  value<Value>(sql: string, ...values: SqlValue[]): Value | undefined {
    return (this.#query(sql, values).statement.get(...values)?.[0] ?? undefined) as Value | undefined;
  }

  /** Whether a query finds anything among the rows that have gone in. Those that wait go on waiting. */
  findsEarlier(sql: string, ...values: SqlValue[]): boolean {
    this.#assertWhole();
    return this.#prepared(sql).statement.get(...values) !== undefined;
  }

  column<Value>(sql: string, ...values: SqlValue[]): Value[] {
    return this.tuples<[Value]>(sql, ...values).map(([value]) => value);
  }

  /** The same two, for a column of JSON. */
  document<Value>(sql: string, ...values: SqlValue[]): Value | undefined {
    const json = this.value<string>(sql, ...values);
    return json === undefined ? undefined : JSON.parse(json);
  }

  documents<Value>(sql: string, ...values: SqlValue[]): Value[] {
    return this.column<string>(sql, ...values).map((json) => JSON.parse(json));
  }

  /** Each row as an array, for a long scan. */
  tuples<Row extends unknown[]>(sql: string, ...values: SqlValue[]): Row[] {
    return this.#query(sql, values).statement.all(...values) as unknown as Row[];
  }

  /** Rows on demand. Finish or leave the loop before anything is awaited. */
  *each<Row>(sql: string, ...values: SqlValue[]): Iterable<Row> {
    const { statement, columns } = this.#query(sql, values);
    for (const tuple of statement.iterate(...values)) yield named(columns, tuple);
  }

  save(): void {
    for (const backlog of this.#waiting) this.#flush(backlog);
    // A copy is made of whichever save came last, and so can tell which of the recorded writes it has.
    if (this.#writes) this.#db.exec(`PRAGMA user_version = ${this.#writes.count}`);
    this.exec("COMMIT; BEGIN IMMEDIATE");
  }

  /** Saves, and from then on notes every write. */
  record(): WriteLog {
    this.exec("PRAGMA user_version = 0; COMMIT; BEGIN IMMEDIATE");
    return this.#writes = new WriteLog();
  }

  stopRecording(): void {
    this.#writes = null;
  }

  /** Of a copy: how many of the writes that its original has recorded are in it. */
  recordedCount(): number {
    return this.value<number>("PRAGMA user_version") ?? 0;
  }

  /** Goes on with a closed copy that has the same rows, in place of the file. */
  replaceWith(copy: string): void {
    this.stopRecording();
    this.close();
    this.#statements.clear();
    try {
      replaceIndex(this.path, copy);
      this.#db = connect(this.path);
    } catch (error) {
      throw this.#loss = error;
    }
  }

  /** Closes the file, dropping whatever was not saved. */
  close(): void {
    if (this.#db.isOpen) this.#db.close();
  }

  [Symbol.dispose](): void {
    this.close();
  }

  #backlog(batch: Batch): Backlog {
    const backlog = this.#backlogs.getOrInsertComputed(batch, emptyBacklog);
    this.#waiting.add(backlog);
    return backlog;
  }

  #assertWhole(): void {
    if (this.#loss) throw this.#loss;
    if (!this.#db.isTransaction) throw new Error("Cannot use the index: SQLite has rolled it back, as on a full disk");
  }

  #ready(sql: string): Prepared {
    this.#assertWhole();
    const prepared = this.#prepared(sql);
    for (const backlog of this.#waiting) if (prepared.words.has(backlog.table)) this.#flush(backlog);
    return prepared;
  }

  #query(sql: string, values: SqlValue[]): Prepared {
    const prepared = this.#ready(sql);
    if (this.#writes && prepared.words.has("RETURNING")) this.#writes.add({ sql, values });
    return prepared;
  }

  #flush(backlog: Backlog): void {
    for (const values of backlog.keyed.values()) backlog.values.push(...values());
    backlog.keyed.clear();
    this.#waiting.delete(backlog);
    this.#insert(backlog);
  }

  #insert(backlog: Backlog): void {
    const { values, inserts } = backlog;
    this.#assertWhole();
    backlog.values = [];
    let at = 0;
    try {
      for (const { sql, valueCount } of inserts) {
        for (; at + valueCount <= values.length; at += valueCount) {
          const some = values.slice(at, at + valueCount);
          this.#prepared(sql).statement.run(...some);
          this.#writes?.add({ sql, values: some });
        }
      }
      if (at < values.length) throw new Error(`A row for ${backlog.table} doesn't have ${backlog.columns} values`);
    } catch (error) {
      throw this.#loss = error;
    }
  }

  #prepared(sql: string): Prepared {
    return this.#statements.getOrInsertComputed(sql, () => {
      const statement = this.#db.prepare(sql);
      statement.setReturnArrays(true);
      return { statement, columns: statement.columns().map(({ name }) => name), words: new Set(sql.match(/\w+/g)) };
    });
  }
}

function named<Row>(columns: string[], tuple: Record<number, unknown>): Row {
  const row: Record<string, unknown> = {};
  columns.forEach((column, i) => row[column] = tuple[i]);
  return row as Row;
}

function connect(path: string): DatabaseSync {
  const db = new DatabaseSync(path);
  try {
    db.exec(`
      PRAGMA busy_timeout = ${limits.retryMs};
      PRAGMA page_size = ${pageBytes};
      PRAGMA journal_mode = WAL;
      PRAGMA synchronous = NORMAL;
      PRAGMA secure_delete = ON;
      PRAGMA temp_store = MEMORY;
      PRAGMA cache_size = -${limits.indexCacheBytesMax / 1024};
      PRAGMA wal_autocheckpoint = ${limits.indexLogBytesMax / pageBytes};
      PRAGMA journal_size_limit = ${2 * limits.indexLogBytesMax};
      BEGIN IMMEDIATE;
    `);
    return db;
  } catch (error) {
    db.close();
    throw error;
  }
}

function emptyBacklog(batch: Batch): Backlog {
  const inserts = rowsAtOnce.map((rows) => ({ sql: insertSql(batch, rows), valueCount: rows * batch.columns }));
  return { ...batch, inserts, values: [], keyed: new Map() };
}

function insertSql({ table, columns, ifPresent, upsert }: Batch, rows: number): string {
  const row = `(${Array(columns).fill("?").join()})`;
  // A statement that could be undone half-way would first copy each page that it changes. Nothing follows an error anyway.
  const insert = `INSERT OR ${ifPresent ?? "FAIL"} INTO ${table} VALUES ${Array(rows).fill(row).join()}`;
  return upsert ? `${insert} ON CONFLICT ${upsert}` : insert;
}

/** Whether `error` says that the file is damaged, so that only a rebuild helps. */
export function isCorruption(error: unknown): error is Error {
  return error instanceof Error && /malformed|not a database|no such table/.test(error.message);
}
