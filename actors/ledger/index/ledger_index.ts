import { limits } from "../../../streams/base/limits.ts";
import { refuse } from "../../../streams/base/refusal.ts";
import { blanksSchema, noteBlank } from "../../runtime/blanks.ts";
import type { Batch, Database } from "../../runtime/database.ts";
import { rankOf, rankSql, ranksSchema } from "../facts/ranks.ts";
import { blanked, oldsSchema, withoutOld } from "../model/blanking.ts";
import type { Outcome } from "../model/command.ts";
import {
  factNamedBy,
  type ForgetEvent,
  isSource,
  isWrite,
  jobOf,
  keyOf,
  type LedgerEntry,
  type LedgerEvent,
  type PolicyEntry,
  type RefusedEntry,
  type ReinstateEvent,
  type RetractEvent,
  type Source,
  type WriteEvent,
} from "../model/entry.ts";
import { ItemIndex, itemsSchema } from "../search/item_index.ts";
import { addToBuckets, bucketedLengthMin, bucketsSchema, entriesOf } from "../facts/buckets.ts";
import { NoteIndex, notesSchema } from "../notes/note_index.ts";
import { provenanceSchema, ProvenanceTables } from "../provenance/tables.ts";
import { numberOf } from "../facts/sweep.ts";
import { Timelines, timelinesSchema, traitsOf } from "../facts/timelines.ts";
import { Keys, keysSchema } from "./keys.ts";
import { KnownIds } from "./known_ids.ts";
import { LastSights } from "./last_sights.ts";
import { Mutes, mutesSchema } from "./mutes.ts";
import { RecentTouches } from "./recent_touches.ts";
import { applySalt, blankSalts, saltsSchema } from "./salts.ts";

/**
 * An event's `seq` is its journal position. Only timeline entries have a `timeline` and the columns after it,
 * but for `retracted`, which is the time of the retraction in force, and `lapses` has those that were reversed.
 * `number` and `ttl` repeat the JSON, so that a sweep reads nothing but an index.
 */
export const ledgerSchema = `
  CREATE TABLE events (
    seq INTEGER PRIMARY KEY, id TEXT NOT NULL, subject TEXT, tx INTEGER, about TEXT,
    timeline INTEGER, predicate TEXT, starts INTEGER, until INTEGER, span INTEGER, attested INTEGER, retracted INTEGER,
    number NUMERIC, ttl INTEGER, json TEXT
  );
  CREATE UNIQUE INDEX events_by_id ON events (id);
  CREATE INDEX events_by_subject ON events (subject, seq, timeline);
  CREATE INDEX successors ON events (timeline) WHERE about IS NOT NULL;
  CREATE INDEX events_about ON events (about) WHERE about IS NOT NULL;
  CREATE INDEX open_starts ON events (timeline, starts, seq, tx, retracted, attested, until, number, ttl)
    WHERE until IS NULL;
  CREATE INDEX bounded_starts ON events (timeline, starts, seq, tx, retracted, attested, until, number)
    WHERE until IS NOT NULL;
  CREATE INDEX bounded_ends ON events (timeline, until, seq, tx, retracted, attested, starts) WHERE until IS NOT NULL;
  CREATE INDEX bounded_spans ON events (timeline, span, starts, until, tx, retracted, attested) WHERE until IS NOT NULL;
  CREATE INDEX predicate_starts ON events (predicate, starts, subject) WHERE starts IS NOT NULL;
  CREATE INDEX predicate_until ON events (predicate, until, subject) WHERE until IS NOT NULL;
  CREATE TABLE lapses (entry INTEGER, began INTEGER, ended INTEGER);
  CREATE INDEX lapses_by_entry ON lapses (entry, began, ended);
  CREATE TABLE cascades (id TEXT, seq INTEGER, PRIMARY KEY (id, seq)) WITHOUT ROWID;
  CREATE TABLE refusals (n INTEGER PRIMARY KEY, id TEXT UNIQUE, code TEXT, message TEXT, tx INTEGER);
  CREATE TABLE clock (id INTEGER PRIMARY KEY, latestTx INTEGER, ceiling INTEGER);
  CREATE TABLE policy (id INTEGER PRIMARY KEY, json TEXT);
  ${timelinesSchema} ${bucketsSchema} ${provenanceSchema} ${notesSchema} ${itemsSchema} ${oldsSchema} ${blanksSchema}
  ${mutesSchema} ${keysSchema} ${ranksSchema} ${saltsSchema}
`;

const eventRows: Batch = { table: "events", columns: 15 };
const oldRows: Batch = { table: "olds", columns: 2 };
const clockRow: Batch = { table: "clock", columns: 3, ifPresent: "REPLACE" };

/** A bounded entry of span k lasts at most 4^k ms, so those that cover an instant start at most that long before it. */
function spanOf(lengthMs: number): number {
  let span = 0;
  while (4 ** span < lengthMs) span++;
  return span;
}

/** An event with its row. Only a write has a `timeline`. */
interface Held<Event> {
  event: Event;
  seq: number;
  timeline: number;
  retracted: boolean;
}

/** An event as it lies in its subject's ledger. `after` is the key of the one before it. */
export interface Recorded {
  event: LedgerEvent;
  retracted: boolean;
  after: string | null;
}

/** The events of one shard's subjects, folded into tables. */
export class LedgerIndex {
  readonly timelines: Timelines;
  readonly #ids: KnownIds;
  readonly provenance: ProvenanceTables;
  readonly notes: NoteIndex;
  readonly items: ItemIndex;
  readonly mutes: Mutes;
  readonly recent: RecentTouches;
  readonly sights = new LastSights();
  readonly keys: Keys;
  /** The journal position of the last event. */
  end: number;
  /** The latest transaction time of any event, and the latest time that any entry vouches for. */
  latestTx: number;
  ceiling: number;
  /** Since it was opened. */
  erasures = 0;

  constructor(readonly db: Database) {
    this.#ids = new KnownIds(db);
    this.timelines = new Timelines(db);
    this.provenance = new ProvenanceTables(db);
    this.notes = new NoteIndex(db);
    this.items = new ItemIndex(db);
    this.mutes = new Mutes(db);
    this.keys = new Keys(db);
    this.end = db.value<number>("SELECT max(seq) FROM events") ?? 0;
    this.recent = new RecentTouches(this.end);
    const clock = db.get<{ latestTx: number; ceiling: number }>("SELECT latestTx, ceiling FROM clock");
    this.latestTx = clock?.latestTx ?? 0;
    this.ceiling = clock?.ceiling ?? 0;
  }

  apply(entry: LedgerEntry, position: number, json?: string): void {
    switch (entry.kind) {
      case "ceiling":
        return this.#advance(this.latestTx, entry.time);
      case "read":
        return this.provenance.storeRead(entry);
      case "policy":
        return void this.db.run("REPLACE INTO policy VALUES (1, ?)", JSON.stringify(entry));
      case "claim":
        return this.keys.apply(entry, position);
      case "mute":
      case "unmute":
        return this.mutes.apply(entry, position);
      case "salt":
        return applySalt(this.db, this.source(entry.id), entry, position);
      case "refused":
        return this.#storeRefusal(entry);
      default:
        return this.#applyEvent(entry, position, json);
    }
  }

  /** Puts an event into the tables, and leaves the clock alone. */
  store(event: LedgerEvent, seq: number, json: string = JSON.stringify(event)): void {
    this.provenance.storeLinks(event, seq);
    if (isWrite(event)) this.#storeWrite(event, seq, json);
    else {
      const sql = "INSERT INTO events (seq, id, subject, tx, about, json) VALUES (?, ?, ?, ?, ?, ?)";
      this.db.run(sql, seq, event.eventId, event.subject, event.txTime, factNamedBy(event) ?? null, json);
    }
    const job = jobOf(event);
    if (job) {
      this.db.run("INSERT INTO cascades VALUES (?, ?)", job, seq);
      if ("factId" in event) this.mutes.note(job, event.factId, seq, event.txTime);
    }
    switch (event.kind) {
      case "retract":
        return this.#markRetracted(event.upholds ? [] : [event.factId], event.txTime);
      case "reinstate":
        this.db.run("INSERT INTO lapses SELECT seq, retracted, ? FROM events WHERE id = ?", event.txTime, event.factId);
        return this.#markRetracted([event.factId], null);
      case "forget":
        return this.#forget(event);
      case "note":
        this.#markRetracted(event.undo?.retracts ?? [], event.txTime);
        this.#markRetracted(event.undo?.reinstates ?? [], null);
        return this.notes.apply(event, seq);
    }
  }

  /** What came of a command, or undefined if this shard has not seen it. */
  outcome(id: string): Outcome | undefined {
    if (this.#ids.isNew(id)) return undefined;
    const row = this.db.get<{ json: string; code: null } | { json: string; code: Parameters<typeof refuse>[0] }>(
      "SELECT json, NULL AS code FROM events WHERE id = ?1 UNION ALL SELECT message, code FROM refusals WHERE id = ?1",
      id,
    );
    return row && (row.code === null ? JSON.parse(row.json) : refuse(row.code, row.json));
  }

  fact(factId: string): Held<WriteEvent> | undefined {
    return this.#held(factId, isWrite);
  }

  /** A fact or a note's revision. */
  source(id: string): Held<Source> | undefined {
    return this.#held(id, isSource);
  }

  event(key: string): Held<LedgerEvent> | undefined {
    const sql = "SELECT seq, timeline, retracted, json FROM events WHERE id = ?";
    const row = this.db.get<{ seq: number; timeline: number; retracted: number | null; json: string }>(sql, key);
    if (!row) return undefined;
    return { event: JSON.parse(row.json), seq: row.seq, timeline: row.timeline, retracted: row.retracted !== null };
  }

  /** The first unretracted entry recorded after this fact on its timeline. */
  successorOf(factId: string): string | undefined {
    const fact = this.fact(factId);
    if (!fact) return undefined;
    const later = `timeline = ?1 AND seq > ?2 AND ${rankSql()} >= ${rankSql("?2")} AND retracted IS NULL`;
    // On an asserted timeline each entry names an earlier one. A default one is searched whole, but is rarely asked.
    const candidates = fact.event.timelineId === undefined
      ? entriesOf("seq", later)
      : `SELECT seq FROM events INDEXED BY successors WHERE ${later} AND about IS NOT NULL ORDER BY seq LIMIT 1`;
    const sql = `SELECT id FROM events WHERE seq = (SELECT min(seq) FROM (${candidates}))`;
    return this.db.value<string>(sql, fact.timeline, fact.seq);
  }

  /** The last event that has retracted or reinstated a fact. */
  verdictOn(factId: string): RetractEvent | ReinstateEvent | undefined {
    const sql = `SELECT json FROM events WHERE about = ? AND json ->> 'kind' IN ('retract', 'reinstate')
      ORDER BY seq DESC LIMIT 1`;
    return this.db.document(sql, factId);
  }

  /** The key of the subject's last event, or of its last before the position `before`. */
  lastKey(subject: string, before: number = Number.MAX_SAFE_INTEGER): string | null {
    const sql = "SELECT id FROM events WHERE subject = ? AND seq < ? ORDER BY seq DESC LIMIT 1";
    return this.db.value<string>(sql, subject, before) ?? null;
  }

  recorded(key: string): Recorded | undefined {
    const held = this.event(key);
    return held && { event: held.event, retracted: held.retracted, after: this.lastKey(held.event.subject, held.seq) };
  }

  policy(): PolicyEntry {
    return this.db.document("SELECT json FROM policy") ?? { kind: "policy", revision: 0, source: null };
  }

  #applyEvent(event: LedgerEvent, position: number, json: string = JSON.stringify(event)): void {
    this.store(event, position, json);
    if (event.kind === "forget") this.erasures++;
    this.#ids.note(keyOf(event), "event");
    this.recent.note(event, position);
    this.sights.note(event, position, json.length);
    this.end = position;
    this.#advance(event.txTime, event.txTime);
  }

  #held<Event extends LedgerEvent>(key: string, is: (event: LedgerEvent) => event is Event): Held<Event> | undefined {
    const held = this.event(key);
    return held && is(held.event) ? { ...held, event: held.event } : undefined;
  }

  #markRetracted(ids: string[], txTime: number | null): void {
    for (const id of ids) this.db.run("UPDATE events SET retracted = ? WHERE id = ?", txTime, id);
  }

  /** Each new refusal drops up to two that are no longer needed, so the table shrinks again after a flood. */
  #storeRefusal({ commandId, refused, message, txTime }: RefusedEntry): void {
    this.#ids.note(commandId, "refusal");
    const insert = "REPLACE INTO refusals VALUES (NULL, ?, ?, ?, ?)";
    const n = Number(this.db.run(insert, commandId, refused, message, txTime).lastInsertRowid);
    const drop = "DELETE FROM refusals WHERE n <= min(?, (SELECT min(n) FROM refusals) + 1) AND tx < ?";
    this.db.run(drop, n - limits.refusalsKeptMin, txTime - limits.refusalKeptMs);
  }

  #storeWrite(event: WriteEvent, seq: number, json: string): void {
    const timeline = this.timelines.of(event);
    const { factId, subject, predicate, validFrom: starts, validTo: until = null, txTime: tx } = event;
    const span = until === null ? null : spanOf(until - starts);
    const [about, attested] = [event.supersedes ?? null, event.trust === "attested" ? 1 : 0];
    const { id } = timeline;
    if (event.rank) this.db.run("INSERT INTO ranks VALUES (?, ?)", seq, rankOf(this.db, event) ?? seq);
    this.db.append(
      eventRows,
      seq,
      factId,
      subject,
      tx,
      about,
      id,
      predicate,
      starts,
      until,
      span,
      attested,
      null,
      numberOf(event),
      event.ttlMs ?? null,
      json,
    );
    if (!event.receipt.recomputation) this.mutes.noteOther(id, seq);
    if (event.state?.old !== undefined) this.db.append(oldRows, timeline.id, seq);
    const spans = span === null ? timeline.spans : timeline.spans | (1 << span);
    const expires = event.ttlMs === undefined ? timeline.expires : 1;
    const traits = timeline.traits | traitsOf(event);
    if (spans !== timeline.spans || expires !== timeline.expires || traits !== timeline.traits) {
      this.timelines.save(Object.assign(timeline, { spans, expires, traits }));
    }
    if (timeline.bucketed) return addToBuckets(this.db, timeline, { starts, until, tx });
    if (++timeline.length < bucketedLengthMin) return;
    timeline.bucketed = 1;
    this.timelines.save(timeline);
    const earlier = entriesOf("starts, until, tx", "timeline = ?1");
    for (const entry of this.db.all<Parameters<typeof addToBuckets>[2]>(earlier, timeline.id)) {
      addToBuckets(this.db, timeline, entry);
    }
  }

  /** A journal that has been wiped holds the blanks already, and then this finds nothing to do. */
  #forget({ factId, subject, echoes: olds = [] }: ForgetEvent): void {
    const source = this.source(factId);
    if (source?.event.subject !== subject) return;
    if (!source.event.forgotten) this.#replace(source.seq, blanked(source.event));
    this.items.forgotten(source.seq);
    if (source.event.kind === "note") this.notes.forget(source.event);
    for (const later of olds.map((id) => this.fact(id))) {
      if (later?.event.state?.old !== undefined) this.#replace(later.seq, withoutOld(later.event));
    }
  }

  #replace(seq: number, event: Source): void {
    const number = isWrite(event) ? numberOf(event) : null;
    this.db.run("UPDATE events SET json = ?, number = ? WHERE seq = ?", JSON.stringify(event), number, seq);
    this.db.run("DELETE FROM olds WHERE seq = ?1 AND timeline = (SELECT timeline FROM events WHERE seq = ?1)", seq);
    noteBlank(this.db, seq, event);
    blankSalts(this.db, seq, event);
  }

  #advance(txTime: number, ceiling: number): void {
    if (txTime <= this.latestTx && ceiling <= this.ceiling) return;
    this.latestTx = Math.max(this.latestTx, txTime);
    this.ceiling = Math.max(this.ceiling, ceiling);
    this.db.defer(clockRow, 1, () => [1, this.latestTx, this.ceiling]);
  }
}

/** See `ShardKind.tablesModule`. */
export function tablesIn(db: Database): LedgerIndex {
  return new LedgerIndex(db);
}
