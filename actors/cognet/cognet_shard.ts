import { limits } from "../../streams/base/limits.ts";
import type { Placed } from "../../streams/journal.ts";
import { LedgerWriter } from "../ledger/client/ledger_writer.ts";
import type { Database } from "../runtime/database.ts";
import type { Actors, Projection, ShardContext, ShardKind, Shards } from "../runtime/shard_kind.ts";
import { Bodies } from "./body/bodies.ts";
import { CognetIndex, cognetSchema } from "./index/cognet_index.ts";
import { cognetComparedAs } from "./index/compared_as.ts";
import { hasParcel, lockstepLane, type OutboxParcel } from "./index/parcel.ts";
import { Pending } from "./index/pending.ts";
import { Alarms } from "./instance/alarms.ts";
import { Answers, type Surroundings } from "./instance/answers.ts";
import { Drafts } from "./instance/drafts.ts";
import { HeldParcels } from "./instance/held_parcels.ts";
import type { Home } from "./instance/home.ts";
import { LedgerOutbox } from "./instance/ledger_outbox.ts";
import { Runner } from "./instance/runner.ts";
import { Lockstep } from "./lockstep/lockstep.ts";
import { pastQueries } from "./past/queries.ts";
import type { Sandboxes } from "./process/sandboxes.ts";
import { Tally } from "./queries/figures.ts";
import { postQueries } from "./queries/post.ts";
import { progressQueries } from "./queries/progress.ts";
import { type CognetQueries, cognetQueries } from "./queries/queries.ts";
import { cognetUsage } from "./queries/usage.ts";
import { hasCommands } from "./records/commands.ts";
import type { CognetEntry } from "./records/entries.ts";
import type { CognetMessage } from "./records/messages.ts";
import { Eraser } from "./upkeep/eraser.ts";
import { Retention } from "./upkeep/retention.ts";
import { LiveWatching } from "./watch/live_watching.ts";
import { Watchers } from "./watch/watchers.ts";

/** What all the cognet shards of a host share. */
export interface CognetSetting
  extends Surroundings, Pick<Home, "storeId" | "forceRestarts" | "log" | "catchUp" | "rerun"> {
  sandboxes: Sandboxes;
  cognets: Shards<CognetMessage, CognetQueries>;
  /** How long stimuli and ticks are kept. For good, unless given. */
  retainMs?: number;
}

/** How long a commit waits for ticks that would otherwise need one of their own. */
const headStartMsMax = 10;

/** Bodies and the instances that run on them, as a kind of shard. */
export function cognetKind(setting: CognetSetting): ShardKind<CognetMessage, CognetEntry, CognetQueries> {
  return {
    name: "cognet",
    schema: cognetSchema,
    tablesModule: import.meta.resolve("./index/cognet_index.ts"),
    comparedAs: cognetComparedAs,
    open(db: Database): Projection<CognetMessage, CognetEntry, CognetQueries> {
      const index = new CognetIndex(db, setting.rerun?.needsHistory);
      return {
        apply: (entry, position, json): void => index.apply(entry, position, json),
        tidy: (): boolean => index.checkpoints.tidy(),
        activate: (context: ShardContext): CognetShard => new CognetShard(index, context, setting),
      };
    },
  };
}

/**
 * One shard's bodies and instances. A body decides at once what to make of a message. Its instances work through the
 * resulting events in the background, and each of their ticks joins whichever commit comes next, always behind its event.
 */
class CognetShard implements Actors<CognetMessage, CognetEntry, CognetQueries> {
  readonly queries: CognetQueries;
  readonly #pending = new Pending();
  readonly #held = new HeldParcels();
  /** What is to be done in the next commit, beside its messages. */
  readonly #errands: (() => void)[] = [];
  readonly #watchers: Watchers;
  readonly #bodies: Bodies;
  readonly #retention: Retention;
  readonly #drafts: Drafts;
  readonly #tally = new Tally();
  readonly #totals = { stimuliTotal: 0, ticksTotal: 0, outputsTotal: 0 };

  constructor(private readonly index: CognetIndex, private readonly context: ShardContext, setting: CognetSetting) {
    this.#drafts = new Drafts(context);
    const { storeId, ledger, cognets, forceRestarts, log, catchUp, rerun } = setting;
    const home: Home = {
      storeId,
      context,
      index,
      pending: this.#pending,
      held: this.#held,
      alarms: new Alarms(context.clock),
      commit: (work) => {
        this.#errands.push(work);
        return context.flush();
      },
      termStart: index.end,
      look: (body, cognet) => this.#bodies.look(body, cognet),
      forceRestarts,
      log,
      catchUp,
      rerun,
    };
    const watchers = this.#watchers = new Watchers(home, ledger.shards);
    const bodies = this.#bodies = new Bodies({ ...home, watchers }, (cognet) => {
      const outbox = new LedgerOutbox(context, new LedgerWriter(ledger), cognets);
      return new Runner(cognet, home, new Answers(setting, home, outbox, this.#drafts), outbox, setting.sandboxes);
    });
    const watching = new LiveWatching(home, bodies, watchers, () => lockstep.passOnChanges());
    const progress = progressQueries(home, bodies, watching, () => lockstep.delivered());
    const settled = (ids: string[]): Promise<boolean> => progress.settled({ bodies: ids });
    const lockstep: Lockstep = new Lockstep({ home, bodies, watchers, ledger, cognets, settled });
    this.#retention = new Retention(index, context, setting.retainMs);
    this.queries = {
      ...cognetQueries(home, bodies),
      ...progress,
      figures: () => this.#tally.figures(index, bodies, progress.lag(null)),
      ...cognetUsage(index),
      ...postQueries(home, bodies),
      ...lockstep.queries,
      ...pastQueries({ home, bodies, watchers }),
      ...new Eraser(home, bodies, (facts) => watchers.erased(facts)).queries,
      drafts: (query) => this.#drafts.read(query),
    };
    for (const parcel of index.undelivered()) this.#send(parcel);
    const unloading = context.clock.every(limits.unloadEveryMs, () => {
      for (const runner of this.#runners) runner.unloadIdle();
    });
    context.signal.addEventListener("abort", () => unloading.cancel());
    context.trim(index.trimmedAt);
    context.wake();
  }

  /** Changes, messages and steps are handed out a moment early, so that their ticks can go into the same commit. */
  prepare(): Promise<void> | null {
    if (this.#errands.length === 0) return null;
    const idle = this.#runners.filter(({ spell }) => !spell);
    for (const errand of this.#errands.splice(0)) errand();
    const spells = idle.flatMap(({ spell }) => spell ?? []);
    if (spells.length === 0) return null;
    const { promise, resolve } = Promise.withResolvers<void>();
    const timer = this.context.clock.after(headStartMsMax, resolve);
    void Promise.all(spells).then(() => resolve());
    return promise.finally(() => timer.cancel());
  }

  decide(messages: CognetMessage[]): CognetEntry[] {
    this.#bodies.sweep();
    for (const errand of this.#errands.splice(0)) errand();
    const runners = this.#runners;
    for (const { outbox } of runners) {
      for (const complaint of outbox.complaints.splice(0)) this.#bodies.visit(complaint.body).hear([complaint]);
    }
    for (const message of messages) this.#bodies.handle(message);
    for (const tick of this.#pending.entries.filter(hasCommands)) this.#bodies.visit(tick.body).commanded(tick);
    const decided = this.#pending.take();
    const entries = this.#retention.decide(decided).concat(decided);
    if (entries.length === 0) this.committed([]);
    const lanes = [...runners, { cognet: lockstepLane, outbox: this.#held }];
    for (const { cognet, outbox } of entries.length > 0 ? lanes : []) {
      if (outbox.unrecordedProgress !== null) {
        entries.push({ kind: "delivered", cognet, position: outbox.unrecordedProgress });
      }
      outbox.unrecordedProgress = null;
    }
    return entries;
  }

  committed(entries: readonly Placed<CognetEntry>[]): void {
    this.#pending.committed();
    this.#bodies.committed();
    for (const { entry, position } of entries) {
      this.#tally.count(entry);
      if (entry.kind === "event") this.#totals.stimuliTotal += entry.stimuli.length;
      if (entry.kind === "erase" || entry.kind === "forgetBody" || entry.kind === "blank") this.#drafts.clear();
      if (entry.kind !== "tick") continue;
      this.#totals.ticksTotal++;
      this.#totals.outputsTotal += entry.outputs?.length ?? 0;
      if (hasParcel(entry)) this.#send({ position, entry: this.index.parcelOf(entry) });
    }
    this.context.trim(this.index.trimmedAt);
  }

  gauges(): Record<string, number> {
    const total = (of: (runner: Runner) => number): number => this.#runners.reduce((sum, each) => sum + of(each), 0);
    return {
      bodies: this.index.bodies.count(),
      instances: total(({ instances }) => instances.size),
      watchers: this.#watchers.size,
      ...this.#totals,
      waitingTicks: total(({ load }) => load.letters),
      outbox: total(({ outbox }) => outbox.length),
      parked: this.index.db.value<number>("SELECT count(*) FROM parked") ?? 0,
    };
  }

  get #runners(): Runner[] {
    return Array.from(this.#bodies.cognets.values(), ({ runner }) => runner);
  }

  #send(parcel: Placed<OutboxParcel>): void {
    const { cognet, tag } = parcel.entry;
    if (tag) this.#held.add(tag.n, parcel);
    else this.#bodies.cognet(cognet).runner.outbox.add(parcel);
  }
}
