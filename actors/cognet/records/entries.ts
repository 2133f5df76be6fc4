/**
 * What a cognet shard's journal holds. These shapes are stored for good: fields may be added, and none may change.
 * Times are epoch milliseconds, and a field that doesn't apply is left out.
 */

import type { Json } from "../../../streams/base/json.ts";
import type { Chain } from "../../ledger/model/entry.ts";
import type { LedgerPoint, Viewpoint, Watch } from "../../ledger/model/watch.ts";
import type { Body, Entry, OutputType, Presence, Ref, Sense, StartSource } from "../api.ts";
import type { BodyCorrection } from "./corrections.ts";
import type { ErasureEntry } from "./erasure.ts";
import type { PastEntry } from "./past.ts";
import type { RetentionEntry } from "./retention.ts";

/** One stimulus, without what it shares with those that were sensed with it. */
export interface Sensed {
  channel: string;
  id?: string;
  values?: number[];
  unit?: string;
  labels?: string[];
  profile?: string;
  content?: string;
  role?: string;
  ref?: Ref;
  /** Only the kernel's own stimuli and messages have this. */
  value?: Json;
  /** The sender of a message. */
  from?: InstanceId;
  /** On a change or a message: the id that hearing it counts as reading, and the trust of that. */
  read?: string;
  trust?: "attested" | "claimed";
  /** Each cognet of a body gets a message in an event of its own. This is on all but the first. */
  copy?: true;
  /** On `/params`, in place of `content` and `value`: the hashes of the rules that make the settings. */
  rules?: string[];
  late?: true;
  /** What it held has been erased. */
  forgotten?: true;
}

/** How far a body has got through a numbered source, such as a file. A row at or before it is a repeat. */
export interface Mark {
  key: string;
  row: number;
  /** When it may be forgotten. A file's never is. */
  untilMs?: number;
}

/** A change of session, and for `fork` where the new one branches off. */
export interface SessionChange {
  action: "clear" | "resume" | "fork";
  session: string;
  parent?: string;
  atSeq?: number;
}

/** How a session came about. */
export type SessionOrigin = "startup" | "recompute" | SessionChange["action"];

/** A body's events are numbered from 1. They are its instances' mail: each instance keeps its own place in them. */
export interface BodyEvent {
  kind: "event";
  body: string;
  n: number;
  time: number;
  ns?: string;
  receivedMs: number;
  /** The body's clock, once this event has moved it. */
  clock: number;
  claimed?: true;
  /** Whose token published it, for quotas. */
  actor?: string;
  stimuli: Sensed[];
  /** Dated too far ahead to move any clock. */
  ahead?: true;
  /** Sensed well before its body's clock, or in a period that is corrected: its instances get what they shouldn't. */
  outdates?: true;
  mark?: Mark;
  /** Its readings are this correction's, and no instance gets them. */
  correction?: string;
  /** Its instance stops here until a recomputation releases it. The value is the store, since a restore ends that. */
  hold?: string;
  /** In a rerun: the number that it has in the record. */
  was?: number;
  /** Set on an event that the kernel makes for one cognet. */
  to?: string;
  change?: SessionChange;
  /** The parked tick that this tries again. */
  retries?: string;
  /** How changes and messages have led to it. */
  chain?: Chain;
  tag?: Tag;
  /** Why its tick is to be parked without being run. */
  fault?: string;
  /** An event that is too large for a record is stored as several. All but the last have `more`, and that has `parts`. */
  more?: true;
  parts?: number;
}

/** Names a step of a run in lockstep. A run that only passes on changes from outside has no `time`. */
export interface Tag {
  /** Counts all steps of the store. */
  n: number;
  time?: number;
  microstep: number;
}

/** The shard has taken this step: the same commit holds all the events that it has for it. */
export interface StepEntry {
  kind: "step";
  tag: Tag;
  /** For each shard of the ledger, what watchers are to know in this step, and the position that they knew in the last. */
  points: LedgerPoint[];
  before: number[];
  /** The partitions that have readings in it. */
  fed: number[];
  /** Said again once the run has ended with all its writes in the ledger. */
  over?: true;
}

/** A run has moved a recorded body's clock, without a reading. */
export interface ClockEntry {
  kind: "clock";
  body: string;
  clock: number;
}

/** Where a watcher stands on each shard of the ledger. `key` names what it watches. */
export interface Watching {
  key: string;
  heard: Viewpoint[];
  /** It was held for a recomputation. What it hears next is the net change from there to the present. */
  wasHeld?: true;
  /** It stood there in a store of which this is a copy, so only the times still mean anything. */
  isFormer?: true;
}

/** In the same commit as the changes that took the watcher there. Without `watching`, it begins again. */
export interface WatchEntry extends InstanceId {
  kind: "watch";
  watching?: Watching;
}

export type Settings = Record<string, Json>;

export type ClockMode = "live" | "recorded";

/** A version of a cognet that has commanded a control, and when it first did. */
export interface Commander {
  cognet: string;
  version: string;
  time: number;
}

/** One thing that is said of a body. It holds for the events behind event `n`. */
export type FacetEntry =
  & { kind: "facet"; body: string; n: number }
  & (
    /** `fed` says that a recording has declared it, so that readings are on their way. */
    /** A rerun declares every body. One that nobody really has declared `learns` more senses, as it did. */
    | { facet: "declared"; fed?: true; clock: ClockMode; liveSince?: number; learns?: true; value: Omit<Body, "id"> }
    | { facet: "correction"; value: BodyCorrection }
    | { facet: "learned"; value: Sense }
    | { facet: "presence"; value: Presence }
    /** The name of a connector that has published to it. */
    | { facet: "connector"; value: string }
    /** Whether its clock waits for such a connector to catch up. */
    | { facet: "waiting"; value: boolean }
    | { facet: "commanders"; control: string | null; value: Commander[] }
    /** The hashes of the rules that hold. Format 1 has the settings themselves, as `value`. */
    | { facet: "params"; cognet: string; rules?: string[]; value?: Settings }
  );

/** All that an instance can see of its body. */
export interface BodyView {
  body: Body | null;
  clock: ClockMode;
  /** In a rerun of a live body: from this time on its clock makes no jumps, so a timer misses no period. */
  liveSince?: number;
  presence: Presence;
  /** Readings may still be on their way, so no timer fires. */
  waiting?: true;
  params: Settings;
  /** The hashes of the rules that make the settings. `params` is then empty. */
  rules?: string[];
}

export interface SystemOutline {
  name: string;
  reads: string[];
  writes: string[];
}

/** Whose a cognet is, if a limited token has deployed it, and the limits that it has from that token. */
export interface Tenant {
  actor: string;
  spaces?: readonly string[];
  /** Globs. */
  bodies: readonly string[];
  /** Nothing that it writes or sends is attested. */
  claimed?: true;
}

export interface Deployment {
  name: string;
  /** The hash of its artifact. */
  version: string;
  /** A glob, or several of which one is enough. */
  bodies: string | string[];
  /** What runs in its place on those of its bodies that the canary's own `bodies` match too. */
  canary?: Deployment;
  /** In the order in which they run. */
  systems: SystemOutline[];
  /** Capabilities, by their name in `services`. */
  uses: Record<string, string>;
  /** As declared, with `{body}` and `{params.KEY}` still in them. */
  watches?: Watch[];
  /** It has no watches, and its code neither reads the ledger, nor sends, nor listens for refusals. */
  solitary?: true;
  /** Its code sets no timer. */
  timeless?: true;
  tenant?: Tenant;
}

/** `deployment` is null for an undeploy. Of two changes to one name, the higher `revision` wins on every shard. */
export interface DeployEntry {
  kind: "deploy";
  name: string;
  revision: number;
  deployment: Deployment | null;
}

/** Settings for the bodies that match a glob, now and later. Null removes one. */
export interface ParamsEntry {
  kind: "params";
  cognet: string;
  bodies: string;
  values: Settings;
}

export interface InstanceId {
  cognet: string;
  body: string;
}

/** From here on the instance is owed the body's events behind `cursor`. */
export interface AttachEntry extends InstanceId {
  kind: "attach";
  cursor: number;
  /** Starts every id that the instance makes. It differs between stores, so imported facts never share an id with it. */
  prefix: string;
}

/** From here on the instance is owed nothing, because its cognet is no longer deployed to its body. */
export interface DetachEntry extends InstanceId {
  kind: "detach";
}

/** The instance has handled the event `n`, which changed its session. */
export interface SessionEntry extends InstanceId, SessionChange {
  kind: "session";
  n: number;
  time: number;
}

/**
 * What a cognet could tell apart. A session is replayed on the edition that it ran on.
 *
 * 2: `toLocaleString` and its kin heed their arguments, and a call is answered once the cognet has nothing else to do.
 */
export const kernelEdition = 2;

/** Why a tick ran. */
export type Cause =
  /** `quiet` leaves the hooks out, because they have failed. `services` says which are bound. */
  | {
    by: "boot";
    source: StartSource;
    version: string;
    services: Record<string, boolean>;
    quiet?: true;
    /** The edition of the kernel that runs it until its next boot: 1, unless given. */
    kernel?: number;
    from: BootPoint;
  }
  | { by: "event"; n: number }
  /** `until` is where the clock was heading, which decides how many periods were missed. */
  | { by: "timer"; until: number }
  | { by: "result"; call: number; reply: Reply }
  /** A system that had fallen behind catches up. */
  | { by: "backlog" }
  /** No code ran: this is a part of the state that a recomputation has given it. */
  | { by: "swap"; id: string }
  | { by: "end" };

/** A read of `kernel.knowledge`. Its answer is a note, a list of them, or null. */
export interface NoteRequest {
  ask: "readNote" | "listNotes" | "searchNotes";
  query: Json;
}

/** What a cognet asked of the world outside its own state. */
export type Request =
  | { ask: "asOf" | "stateChain"; query: Json }
  | NoteRequest
  | { ask: "service"; name: string; method: "complete" | "call"; input: Json }
  | { ask: "run"; code: string };

/** `read` has the facts and notes' revisions that the value shows, and `claimed` says that not all are attested. */
export type Reply = { value: Json; read?: string[]; claimed?: true } | CallError;

/** A service's failure may have the HTTP `status` of its answer, and the provider's `code`. */
type CallError = { error: string; status?: number; code?: string };

/** A call that resolved inside the tick has its `reply`. A slow one has an `id`, and its reply is a later tick's cause. */
export type Call = { request: Request } & ({ reply: Reply } | { id: number });

export interface Output {
  id: string;
  type: OutputType;
  data: { channel?: string; content?: string; ref?: Ref; value?: Json };
  /** The id of the stimulus that it answers. */
  replyTo?: string;
  withheld?: true;
  /** What it said has been erased. It is kept only for its place in the session's log. */
  forgotten?: true;
  /** If that is why it was withheld: the cognet whose control it is. */
  owner?: string;
  /** Its cognet wants to hear if it is dropped. */
  reportDrop?: true;
}

export const dropFates = ["withheld", "too_old", "no_topic", "refused"] as const;

/** What became of the command `id`. */
export interface FateEntry extends InstanceId {
  kind: "fate";
  id: string;
  fate: "delivered" | typeof dropFates[number];
  reason?: string;
  time: number;
  /** If it was dropped: the number of the tick that made it. */
  tick?: number;
}

/** A write of `kernel.memory` or `kernel.knowledge`, as the cognet made it. It is checked on its way to the ledger. */
export interface MemoryWrite {
  id: string;
  op: "assert" | "set" | "end" | "retract" | "stateEvent" | "writeNote" | "removeNote";
  input: Json;
  /** The first and the last event that the writing system was handling. */
  events?: [number, number];
  claimed?: true;
}

/** A message, as `kernel.send` made it. */
export interface Send extends Pick<Sensed, "channel" | "values" | "content" | "value"> {
  id: string;
  body: string;
  claimed?: true;
  /** What it said has been erased. It is kept to say who may have got that. */
  forgotten?: true;
}

/** Where an instance stands between two ticks. */
export interface Standing {
  clock: number;
  /** The length of the session's log. */
  seq: number;
  /** How many ids the instance has ever made. */
  ids: number;
  /** The systems that have a run to finish, each with the first entry of the log that it hasn't finished with. */
  behind?: Record<string, number>;
  /** Whether any timer is set. */
  timers?: true;
}

/** What an instance boots from, apart from its world and its store. `cursor` is the last event that it handled. */
export interface BootPoint extends Standing {
  cursor: number;
}

/** All that one tick did, and where it left the instance. Values of the world and the store are JSON text. */
export interface Tick extends Standing {
  cause: Cause;
  time: number;
  /** On a boot, and whenever it has changed. */
  view?: BodyView;
  world?: [entity: string, component: string, value: string | null][];
  store?: [key: string, value: string | null][];
  outputs?: Output[];
  writes?: MemoryWrite[];
  sends?: Send[];
  calls?: Call[];
  telemetry?: { type: string; data: Json }[];
  /** On a swap: what it adds to the session's log. */
  log?: Entry[];
  /** Why it failed. A parked tick has no effects. */
  parked?: string;
}

export interface TickEntry extends InstanceId, Tick {
  kind: "tick";
  /** Counts the instance's ticks from 1, across sessions. */
  tick: number;
  session: string;
  /** On a tick that wrote to the ledger or was parked. */
  version?: string;
  /** On a tick that wrote or sent: the limits that this is held to, whatever is deployed by then. */
  tenant?: Tenant;
  /** What the ledger must hear of its reads: all of them if it wrote, and otherwise those that may be new. */
  reads?: string[];
  /** Its event has changes or messages, which count as read too. */
  heard?: true;
  chain?: Chain;
  /** Its writes and messages wait for the end of this step. */
  tag?: Tag;
  /** Something that it sensed, read or made has been erased from it. */
  forgotten?: true;
  /** Set by a restore, on a tick whose writes the restored ledger already has. */
  delivered?: true;
}

/** The ledger has taken the reads and decided every write of the ticks up to this journal position. */
export interface DeliveredEntry {
  kind: "delivered";
  /** Whose ticks, as `laneOf` names them. Everyone's, unless given. */
  cognet?: string;
  position: number;
}

export interface DiscardEntry {
  kind: "discard";
  body: string;
  parked: string;
}

export type CognetEntry =
  | BodyEvent
  | FacetEntry
  | DeployEntry
  | ParamsEntry
  | AttachEntry
  | DetachEntry
  | SessionEntry
  | TickEntry
  | DeliveredEntry
  | DiscardEntry
  | StepEntry
  | ClockEntry
  | WatchEntry
  | FateEntry
  | PastEntry
  | RetentionEntry
  | ErasureEntry;
