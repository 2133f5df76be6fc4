import type { Clock } from "../../streams/base/clock.ts";
import type { Random } from "../../streams/base/random.ts";
import type { Congestion } from "../../streams/inbox_writer.ts";
import type { Placed } from "../../streams/journal.ts";
import type { ShardKindName } from "../../streams/store.ts";
import type { Database } from "./database.ts";
import type { ComparedAs } from "./differences.ts";
import type { Tables } from "./fold.ts";

/** What a shard can be asked, by name. Inputs and answers are plain JSON, and asking twice does no harm. */
export type QuerySet<Queries> = { [Name in keyof Queries]: (input: never) => unknown };

/** What the runtime needs to know of one kind of actor. Ledgers and cognets differ in nothing else. */
export interface ShardKind<Message, Entry, Queries extends QuerySet<Queries>> {
  name: ShardKindName;
  /** The index's tables. An index that was made with any other text is thrown away and rebuilt. */
  schema: string;
  /** The URL of a module whose `tablesIn(db)` gives its `Tables`, so that another thread can fill an index. */
  tablesModule?: string;
  /** What a scrub compares of the tables in which two sound indexes of one journal may differ. */
  comparedAs?: ComparedAs;
  /** No sender says that a message is accepted before it is decided, so none that is only stored has a place to keep. */
  sendersAwaitDecisions?: true;
  /** `saveSoon` is for what is written to the index between commits. */
  open(db: Database, saveSoon: () => void): Projection<Message, Entry, Queries>;
}

/** A shard's state, on its owner and on its standby alike. */
export interface Projection<Message, Entry, Queries> extends Tables<Entry> {
  /** Does a little of any clearing up that `apply` has left for later. True if there is more. */
  tidy?(): boolean;
  /** The same for work that a query would otherwise do first. It is only done as far as the commits leave time. */
  workAhead?(): boolean;
  /** Brings the actors to life, once this host owns the shard and has read all of its journal. */
  activate(context: ShardContext): Actors<Message, Entry, Queries>;
}

/** All the actors of one shard, for one term of ownership. */
export interface Actors<Message, Entry, Queries> {
  /** Work for the next commit that takes a moment. No commit is in flight meanwhile. Null if there is none. */
  prepare?(): Promise<void> | null;
  /** Turns messages, if any, into the next commit. Every earlier commit has been applied by then. */
  decide(messages: Message[]): Entry[];
  /**
   * The last `decide` stopped early, so as not to hold up the thread, and goes on when it is next called. A crash
   * in between brings all of those messages again, so the actors must recognise the ones that they have decided.
   */
  isPartWay?(): boolean;
  /** The entries last decided are on disk and in the index. */
  committed(entries: readonly Placed<Entry>[]): void;
  queries: Queries;
  /** Figures for `status` and the metrics. Those whose names end in `Total` count up through the term. */
  gauges(): Record<string, number>;
}

/** What the shard loop does for its actors. Every wait rejects with `Unavailable` when the term ends. */
export interface ShardContext {
  partition: number;
  /** The only time and the only chance that actors may use. */
  clock: Clock;
  random: Random;
  /** Aborts when the term ends. */
  signal: AbortSignal;
  /** Asks for a `decide` even though no message has come. */
  wake(): void;
  /** Like `wake`, and resolves once that decision is committed. */
  flush(): Promise<void>;
  /** Waits for a condition, which is looked at again after each commit. False means that the time ran out. */
  until(holds: () => boolean, timeoutMs?: number): Promise<boolean>;
  /** Says that a rebuild can start at the commit being decided, which must then hold the runtime's own state too. */
  checkpoint(): void;
  /** Lets the journal drop what lies before the commit that starts at `position`. */
  trim(position: number): void;
  /** Ends the term because background work has failed. */
  fail(error: unknown): void;
}

/** Asks that no byte of what a shard has erased be left on disk. Clearing the `inbox` is only for what came through it. */
export interface Wipe {
  inbox: boolean;
  /** For a log that overwrites nothing: have every file that held a redacted record deleted. */
  newFiles?: boolean;
}

/** All the shards of one kind, wherever they are served. */
export interface Shards<Message, Queries extends QuerySet<Queries>> {
  readonly partitions: number;
  congestion(partition: number): Congestion | null;
  /** Resolves once messages are on disk, to the sequence of the shard's inbox after which to ask about them. */
  send(partition: number, messages: readonly Message[]): Promise<number>;
  wipe(partition: number, request: Wipe): Promise<void>;
  /** Like `ask`, but gives null if nobody is serving the shard at this moment. */
  askIfServed<Name extends keyof Queries & string>(
    partition: number,
    name: Name,
    input: Parameters<Queries[Name]>[0],
  ): Promise<Awaited<ReturnType<Queries[Name]>> | null>;
  /** Asks a shard's owner, if `after` is given only once it has handled that sequence of its inbox. */
  ask<Name extends keyof Queries & string>(
    partition: number,
    name: Name,
    input: Parameters<Queries[Name]>[0],
    after?: number,
  ): Promise<Awaited<ReturnType<Queries[Name]>>>;
}

/** `kind`, with someone looking on as each entry is applied. */
export function observed<Message, Entry, Queries extends QuerySet<Queries>>(
  kind: ShardKind<Message, Entry, Queries>,
  onEntry: (entry: Entry) => void,
): ShardKind<Message, Entry, Queries> {
  const open: typeof kind.open = (db, saveSoon) => {
    const projection = kind.open(db, saveSoon);
    const apply: typeof projection.apply = (entry, position, json) => {
      projection.apply(entry, position, json);
      onEntry(entry);
    };
    return { ...projection, apply };
  };
  return { ...kind, open, tablesModule: undefined };
}
