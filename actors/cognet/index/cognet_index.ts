import type { Placed } from "../../../streams/journal.ts";
import { limits } from "../../../streams/base/limits.ts";
import { type Refusal, refuse } from "../../../streams/base/refusal.ts";
import { blanksSchema } from "../../runtime/blanks.ts";
import type { Batch, Database } from "../../runtime/database.ts";
import type { BodyEvent, CognetEntry, DeliveredEntry, DeployEntry, StepEntry, TickEntry } from "../records/entries.ts";
import { heardIn } from "../records/news.ts";
import { type Logged, logOf } from "../records/session_log.ts";
import { bodySchema, BodyTables, runChannel } from "./body_tables.ts";
import { applyErase, applyEraseCopies, applyForgetBody } from "./erasure.ts";
import { Checkpoints, checkpointSchema } from "./checkpoints.ts";
import { fateSchema, FateTable } from "./fate_table.ts";
import { type InstanceRow, instanceSchema, InstanceTables } from "./instance_tables.ts";
import { hasParcel, laneOf, type OutboxParcel, tickId } from "./parcel.ts";
import { pastSchema, PastTables } from "./past_tables.ts";
import type { SessionRow } from "./session_tables.ts";
import { paramSchema, ParamTables } from "./param_tables.ts";

/** `emitted`, `parked` and `outbox` only point at ticks, by position. */
export const cognetSchema = `
  CREATE TABLE deployments (name TEXT PRIMARY KEY, json TEXT) WITHOUT ROWID;
  CREATE TABLE emitted (kind TEXT, position INTEGER, body TEXT, PRIMARY KEY (kind, position)) WITHOUT ROWID;
  CREATE INDEX emitted_by_body ON emitted (kind, body, position);
  CREATE TABLE parked (id TEXT PRIMARY KEY, position INTEGER, cognet TEXT, body TEXT) WITHOUT ROWID;
  CREATE INDEX parked_by_instance ON parked (body, cognet, position);
  CREATE TABLE outbox (lane TEXT, position INTEGER, body TEXT, PRIMARY KEY (lane, position)) WITHOUT ROWID;
  CREATE TABLE last_step (id INTEGER PRIMARY KEY, json TEXT);
  ${bodySchema} ${paramSchema} ${instanceSchema} ${fateSchema} ${pastSchema} ${checkpointSchema} ${blanksSchema}
`;

const emittedRows: Batch = { table: "emitted", columns: 3 };
const stepRow: Batch = { table: "last_step", columns: 2, ifPresent: "REPLACE" };
const outboxRows: Batch = { table: "outbox", columns: 3 };

/** The journal of one shard's bodies and instances, folded into tables. */
export class CognetIndex {
  readonly bodies: BodyTables;
  readonly params: ParamTables;
  readonly instances: InstanceTables;
  readonly fates: FateTable;
  readonly pasts: PastTables;
  readonly checkpoints: Checkpoints;
  /** The journal position of the last tick, or of the trim if that has left none. */
  end: number;
  /** The position at which a body was last forgotten, if that was since the index was opened. */
  forgottenAt = 0;
  lastStep: StepEntry | undefined;
  /** Since it was opened. */
  erasures = 0;
  /** What the ticks that were made here have heard, which spares their parcels a look at their events. */
  readonly heardBy = new WeakMap<TickEntry, string[]>();

  constructor(readonly db: Database, keepsHistory = true) {
    this.bodies = new BodyTables(db, keepsHistory);
    this.params = new ParamTables(db);
    this.instances = new InstanceTables(db, keepsHistory);
    this.fates = new FateTable(db, this.instances);
    this.pasts = new PastTables(db);
    this.checkpoints = new Checkpoints(this);
    this.lastStep = db.document("SELECT json FROM last_step");
    this.end = Math.max(db.value<number>("SELECT max(position) FROM ticks") ?? 0, this.trimmedAt);
  }

  /** The journal position before which history is gone. */
  get trimmedAt(): number {
    return this.checkpoints.horizon.position;
  }

  firstSeqOf({ sessionRow }: InstanceRow): number {
    const session = this.instances.sessions.byId(sessionRow);
    return session ? this.instances.sessions.firstSeq(session) : 0;
  }

  apply(entry: CognetEntry, position: number, json?: string): void {
    this.checkpoints.note(entry);
    switch (entry.kind) {
      case "event":
        return this.#applyEvent(entry, position, json);
      case "tick":
        return this.#applyTick(entry, position, json);
      case "facet":
        return this.bodies.applyFacet(this.params.withoutCopy(entry, position), position);
      case "attach":
        return this.instances.applyAttach(entry);
      case "detach":
        return this.instances.setAttached(entry, false);
      case "session":
        return this.checkpoints.spoilAfter(this.instances.applySession(entry) ?? position);
      case "deploy":
        return void this.db.run("REPLACE INTO deployments VALUES (?, ?)", entry.name, JSON.stringify(entry));
      case "params":
        return this.params.apply(entry, position);
      case "delivered":
        return this.#applyDelivered(entry);
      case "step":
        this.lastStep = entry;
        return this.db.defer(stepRow, 1, () => [1, JSON.stringify(entry)]);
      case "clock":
        return this.bodies.setLatest(entry.body, runChannel, entry.clock);
      case "watch":
        return this.instances.save(Object.assign(this.instances.get(entry), { watching: entry.watching }));
      case "past":
        this.instances.applyPast(entry);
        return this.pasts.apply(entry, entry.change);
      case "discard":
        return void this.db.run("DELETE FROM parked WHERE id = ?", entry.parked);
      case "fate":
        return this.fates.apply(entry, position, json);
      case "forgetBody":
        this.forgottenAt = position;
        return applyForgetBody(this, entry);
      case "erase":
        this.erasures++;
        return applyErase(this, entry);
      case "eraseCopies":
        this.erasures++;
        return applyEraseCopies(this, entry);
      case "blank":
        return;
      default:
        this.checkpoints.apply(entry, position);
        this.end = Math.max(this.end, this.trimmedAt);
    }
  }

  deployments(): DeployEntry[] {
    return this.db.documents("SELECT json FROM deployments ORDER BY name");
  }

  parkedTick(id: string): TickEntry | undefined {
    return this.db.document("SELECT json FROM parked JOIN ticks USING (position) WHERE id = ?", id);
  }

  undelivered(): Placed<OutboxParcel>[] {
    const sql = "SELECT position, json FROM outbox JOIN ticks USING (position) ORDER BY position";
    return this.db.all<{ position: number; json: string }>(sql)
      .map(({ position, json }) => ({ position, entry: this.parcelOf(JSON.parse(json)) }));
  }

  parcelOf(entry: TickEntry): OutboxParcel {
    const { cognet, body, session, tick, chain, tag, tenant, cause } = entry;
    const { version = "", writes = [], sends = [], calls = [] } = entry;
    const heard = entry.heard && (this.heardBy.get(entry) ?? heardIn(this.eventOf(entry)));
    return {
      cognet,
      body,
      session,
      tick,
      version,
      reads: heard ? [...new Set([...entry.reads ?? [], ...heard])] : entry.reads,
      writes,
      sends: sends.filter(({ forgotten }) => !forgotten),
      chain,
      tag,
      time: tag?.time ?? (cause.by === "timer" ? cause.until : entry.time),
      tenant,
      claimed: tenant?.claimed ?? calls.some((call) => "reply" in call && "claimed" in call.reply),
      receiptId: tickId(this.instances.get(entry).prefix, entry.tick),
    };
  }

  /** The event that a tick handled, as its cognet saw it. */
  eventOf({ body, cause }: TickEntry): BodyEvent | undefined {
    const event = cause.by === "event" ? this.bodies.event(body, cause.n) : undefined;
    return event && this.params.withSettings(event);
  }

  /** The entries of a session's log from seq `from`, up to `to` or as many as make a page. */
  log(session: SessionRow, from: number, to: number): Logged[] | Refusal {
    const firstSeq = this.instances.sessions.firstSeq(session);
    if (from < firstSeq) {
      return refuse("trimmed", `Cannot read the session's log from seq ${from}: it was trimmed up to ${firstSeq}`);
    }
    const log: Logged[] = [];
    let bytes = 0;
    for (const { tick } of this.instances.sessions.loggedTicks(session, from, to)) {
      const entries = logOf(tick, this.eventOf(tick));
      for (const logged of entries) if (logged.entry.time.seq >= from && logged.entry.time.seq < to) log.push(logged);
      bytes += JSON.stringify(entries).length;
      if (bytes > limits.pageBytesMax) break;
    }
    return log;
  }

  /** Puts a tick into the outbox, or among the parked. */
  list(entry: TickEntry, position: number, { undelivered, parked }: { undelivered?: boolean; parked?: boolean }): void {
    if (undelivered) this.db.append(outboxRows, laneOf(entry), position, entry.body);
    if (!parked) return;
    const id = tickId(this.instances.get(entry).prefix, entry.tick);
    this.db.run("INSERT INTO parked VALUES (?, ?, ?, ?)", id, position, entry.cognet, entry.body);
  }

  #applyDelivered({ cognet, position }: DeliveredEntry): void {
    if (cognet === undefined) this.db.run("DELETE FROM outbox WHERE position <= ?", position);
    else this.db.run("DELETE FROM outbox WHERE lane = ? AND position <= ?", cognet, position);
  }

  #applyEvent(event: BodyEvent, position: number, json?: string): void {
    const { body, time: since, retries, outdates, to, stimuli } = event;
    if (retries) this.db.run("DELETE FROM parked WHERE id = ?", retries);
    this.bodies.applyEvent(event, position, json);
    if (to !== undefined || !(outdates || stimuli.some(({ late }) => late))) return;
    for (const cognet of this.instances.attachedTo(body)) {
      this.pasts.apply({ cognet, body }, { is: "outdated", outdated: { since, corrections: [], late: true } });
    }
  }

  #applyTick(entry: TickEntry, position: number, json?: string): void {
    this.instances.applyTick(entry, position, json);
    this.end = position;
    if (entry.calls) this.pasts.noteReads(entry, position);
    if (entry.outputs) {
      this.db.append(emittedRows, "outputs", position, entry.body);
      this.bodies.storeRefs(entry.body, entry.outputs.map(({ data }) => data), position);
    }
    if (entry.telemetry) this.db.append(emittedRows, "telemetry", position, entry.body);
    this.list(entry, position, {
      undelivered: hasParcel(entry) && !entry.delivered,
      parked: entry.parked !== undefined,
    });
  }
}

/** See `ShardKind.tablesModule`. */
export function tablesIn(db: Database): CognetIndex {
  return new CognetIndex(db);
}
