import type { Database } from "../../runtime/database.ts";
import type { SessionChange, SessionEntry, Standing, TickEntry } from "../record.ts";
import type { InstanceRow } from "./instance_tables.ts";

/** A tick's `seq` is the length of its session's log after it, and `logs` whether it added to that log. */
export const sessionSchema = `
  CREATE TABLE sessions (
    id INTEGER PRIMARY KEY, instance INTEGER, name TEXT, began TEXT, time INTEGER,
    parent INTEGER, baseSeq INTEGER, baseTick INTEGER, seq INTEGER, behind TEXT
  );
  CREATE UNIQUE INDEX sessions_by_instance ON sessions (instance, name);
  CREATE TABLE world (session INTEGER, entity TEXT, component TEXT, value TEXT, PRIMARY KEY (session, entity, component));
  CREATE TABLE ticks (
    position INTEGER PRIMARY KEY, instance INTEGER, session INTEGER, tick INTEGER, seq INTEGER, logs INTEGER,
    changes INTEGER, json TEXT
  );
  CREATE INDEX ticks_by_instance ON ticks (instance, tick);
  CREATE INDEX ticks_by_seq ON ticks (session, seq) WHERE logs;
`;

export interface SessionRow {
  id: number;
  instance: number;
  name: string;
  began: "startup" | SessionChange["action"];
  time: number | null;
  /** A fork shares its parent's log up to `baseSeq`, and began with the parent's world after the tick `baseTick`. */
  parent: number | null;
  baseSeq: number;
  baseTick: number;
  /** Where it stood when it was last left. For the current session, see the instance. */
  seq: number;
  behind: string | null;
}

export type World = [entity: string, component: string, value: string][];

type Place = Pick<Standing, "seq" | "behind"> & { id: number };

/** What the index holds of sessions: their ticks and their worlds. */
export class SessionTables {
  constructor(private readonly db: Database) {}

  begin(instance: number, name: string, origin: Partial<SessionRow> = {}): number {
    const { began = "startup", time = null, parent = null, baseSeq = 0, baseTick = 0 } = origin;
    const sql = "INSERT INTO sessions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, 0, NULL)";
    return Number(this.db.run(sql, instance, name, began, time, parent, baseSeq, baseTick).lastInsertRowid);
  }

  applyTick({ id, sessionRow, standing }: InstanceRow, entry: TickEntry, position: number): void {
    this.db.run(
      "INSERT INTO ticks VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
      ...[position, id, sessionRow, entry.tick, entry.seq, Number(entry.seq > (standing?.seq ?? 0))],
      ...[Number(entry.world !== undefined), JSON.stringify(entry)],
    );
    for (const [entity, component, value] of entry.world ?? []) {
      this.#setComponent(sessionRow, entity, component, value);
    }
  }

  /** Leaves the instance's current session for the one that `change` names, and says where that one stands. */
  switch(row: InstanceRow, change: SessionEntry): Place {
    const { seq = 0, behind } = row.standing ?? {};
    this.db.run(
      "UPDATE sessions SET seq = ?, behind = ? WHERE id = ?",
      seq,
      JSON.stringify(behind ?? null),
      row.sessionRow,
    );
    const origin = { began: change.action, time: change.time };
    const source = this.named(row.id, (change.action === "fork" ? change.parent : change.session) ?? row.session);
    if (change.action === "clear" || !source) return { id: this.begin(row.id, change.session, origin), seq: 0 };
    const left = { seq: source.seq, behind: JSON.parse(source.behind ?? "null") ?? undefined };
    if (change.action === "resume") return { id: source.id, ...left };

    // A tick is atomic, so a fork takes the whole of the one that holds the entry.
    const at = change.atSeq === undefined ? undefined : this.#tickHolding(source, change.atSeq);
    const { seq: baseSeq, behind: behindThen } = at?.tick ?? left;
    const [parent, baseTick] = at ? [at.session, at.tick.tick] : [source, row.tick];
    const id = this.begin(row.id, change.session, { ...origin, parent: parent.id, baseSeq, baseTick });
    for (const [entity, component, value] of at ? this.worldAfter(parent, baseTick) : this.world(source.id)) {
      this.#setComponent(id, entity, component, value);
    }
    return { id, seq: baseSeq, behind: behindThen };
  }

  named(instance: number, name: string): SessionRow | undefined {
    return this.db.peek<SessionRow>("SELECT * FROM sessions WHERE instance = ? AND name = ?", instance, name);
  }

  byId(id: number | null): SessionRow | undefined {
    return this.db.peek<SessionRow>("SELECT * FROM sessions WHERE id = ?", id);
  }

  of(instance: number): SessionRow[] {
    return this.db.all<SessionRow>("SELECT * FROM sessions WHERE instance = ? ORDER BY id", instance);
  }

  world(session: number): World {
    const sql = "SELECT entity, component, value FROM world WHERE session = ? ORDER BY entity, component";
    return this.db.all<{ entity: string; component: string; value: string }>(sql, session)
      .map(({ entity, component, value }) => [entity, component, value]);
  }

  /** The world of `session` as it was after the instance's tick number `tick`. */
  worldAfter(session: SessionRow, tick: number): World {
    const parent = this.byId(session.parent);
    const inherited = parent ? this.worldAfter(parent, session.baseTick) : [];
    const world = new Map(inherited.map((row) => [`${row[0]}\0${row[1]}`, row]));
    const sql = "SELECT json FROM ticks WHERE instance = ? AND tick <= ? AND session = ? AND changes ORDER BY tick";
    for (const { json } of this.db.each<{ json: string }>(sql, session.instance, tick, session.id)) {
      const entry: TickEntry = JSON.parse(json);
      for (const [entity, component, value] of entry.world ?? []) {
        if (value === null) world.delete(`${entity}\0${component}`);
        else world.set(`${entity}\0${component}`, [entity, component, value]);
      }
    }
    return [...world.values()];
  }

  /** The ticks that made the log of `session` from seq `from` on, beginning with those that it shares with its parent. */
  *loggedTicks(session: SessionRow, from: number, to: number): Generator<{ session: SessionRow; tick: TickEntry }> {
    const parent = from < session.baseSeq ? this.byId(session.parent) : undefined;
    if (parent) yield* this.loggedTicks(parent, from, Math.min(to, session.baseSeq));
    if (to <= session.baseSeq) return;
    const sql = "SELECT json FROM ticks WHERE session = ? AND logs AND seq > ? ORDER BY seq";
    for (const { json } of this.db.each<{ json: string }>(sql, session.id, from)) {
      const tick: TickEntry = JSON.parse(json);
      yield { session, tick };
      if (tick.seq >= to) return;
    }
  }

  #tickHolding(session: SessionRow, seq: number): { session: SessionRow; tick: TickEntry } | undefined {
    const [first] = this.loggedTicks(session, seq, seq + 1);
    return first;
  }

  #setComponent(session: number, entity: string, component: string, value: string | null): void {
    const key = [session, entity, component];
    if (value === null) this.db.change("DELETE FROM world WHERE session = ? AND entity = ? AND component = ?", ...key);
    else this.db.defer("REPLACE INTO world VALUES (?, ?, ?, ?)", key.join("\0"), ...key, value);
  }
}
