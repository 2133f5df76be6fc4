import type { Placed } from "../../streams/journal.ts";
import { limits } from "../../streams/base/limits.ts";
import type { Database } from "../runtime/database.ts";
import type { Actors, Projection, ShardContext, ShardKind } from "../runtime/shard_kind.ts";
import { HostClock, LedgerClock } from "./index/clock.ts";
import { Draft } from "./index/draft.ts";
import type { KeyUse, LedgerMessage, Outcome, Salting } from "./model/command.ts";
import { keyOf, type LedgerEntry, type SaltEntry, type Sealing } from "./model/entry.ts";
import { unsaltedParts } from "./model/salts.ts";
import { LedgerIndex, ledgerSchema } from "./index/ledger_index.ts";
import { type Denial, Guard } from "./policy/guard.ts";
import { ReadLog } from "./provenance/read_log.ts";
import { type LedgerQueries, ledgerQueries } from "./queries/ledger_queries.ts";
import { ShardSearch } from "./queries/search.ts";
import { itemsComparedAs } from "./search/item_index.ts";
import { type Embedder, Vectors } from "./search/vectors.ts";
import { SubjectLedger } from "./subject_ledger.ts";
import { rehearse, suppose } from "./supposition.ts";

/**
 * The ledger, as a kind of shard. `wallMs` is the clock that transaction time follows. `onDenied` hears of each write
 * that the policy refused, once that is on disk. With an `embedder`, items can be found by their meaning too.
 */
export function ledgerKind(
  wallMs: () => number = Date.now,
  onDenied: (denial: Denial) => void = () => {},
  embedder?: Embedder,
): ShardKind<LedgerMessage, LedgerEntry, LedgerQueries> {
  const host = new HostClock(wallMs);
  return {
    name: "ledger",
    schema: ledgerSchema,
    tablesModule: import.meta.resolve("./index/ledger_index.ts"),
    comparedAs: itemsComparedAs,
    sendersAwaitDecisions: true,
    open(db: Database, saveSoon: () => void): Projection<LedgerMessage, LedgerEntry, LedgerQueries> {
      const index = new LedgerIndex(db);
      return {
        apply: (entry, position, json): void => index.apply(entry, position, json),
        tidy: (): boolean => index.items.eraseSome(),
        workAhead: (): boolean => index.items.indexSome(),
        activate(context: ShardContext): LedgerShard {
          const vectors = embedder && new Vectors(index.items, embedder, context, saveSoon);
          vectors?.run().catch((error) => context.fail(error));
          const search = new ShardSearch(index, vectors);
          return new LedgerShard(index, new LedgerClock(host, index.ceiling), context, search, onDenied);
        },
      };
    },
  };
}

/** Hands each command to its subject's ledger, in the order of the inbox. Reads, keys and the policy are the shard's own. */
class LedgerShard implements Actors<LedgerMessage, LedgerEntry, LedgerQueries> {
  readonly queries: LedgerQueries;
  /** Spares the index the question that follows every commit: what came of my command? */
  readonly #lastOutcomes = new Map<string, Outcome>();
  readonly #guard: Guard;
  /** What the last `decide` had no time for, and what has bypassed the inbox since. */
  #undecided: LedgerMessage[] = [];
  #eventsTotal = 0;

  constructor(
    private readonly index: LedgerIndex,
    private readonly clock: LedgerClock,
    private readonly context: ShardContext,
    search: ShardSearch,
    private readonly onDenied: (denial: Denial) => void,
  ) {
    this.#guard = new Guard(index.policy(), context.clock);
    this.queries = ledgerQueries(index, clock, context, search, {
      outcome: (id) => this.#lastOutcomes.get(id) ?? index.outcome(id),
      take: (messages) => this.#take(messages),
      rehearse: (commands) => rehearse(index, commands, clock.now()),
      supposing: (query) => suppose(index, this.queries, query, clock.now()),
    });
  }

  decide(arrived: LedgerMessage[]): LedgerEntry[] {
    const messages = this.#undecided.splice(0).concat(arrived);
    const entries: LedgerEntry[] = this.clock.nextCeiling();
    if (messages.length === 0) return entries;
    const txTime = this.clock.stamp();
    const decided = new Set<string>();
    using draft = new Draft(this.index, txTime);
    const reads = new ReadLog(this.index.provenance);
    const judgingUntilMs = this.#guard.spentMs + limits.judgingMsMax;
    for (const [i, message] of messages.entries()) {
      if (this.#guard.spentMs > judgingUntilMs) {
        this.#undecided = messages.slice(i);
        break;
      }
      if (message.op === "muting") {
        entries.push(message.entry);
        continue;
      }
      if (message.op === "salt") {
        entries.push(...this.#salt(message, txTime));
        continue;
      }
      if (message.op === "read" || message.op === "policy") {
        const entry = message.op === "read" ? reads.decide(message, txTime) : this.#guard.install(message);
        if (entry) entries.push(entry);
        continue;
      }
      const id = message.op === "claim" ? message.key : message.id;
      if (decided.has(id)) continue;
      const entry = message.op === "claim"
        ? this.#bindKey(message, txTime)
        : new SubjectLedger(message.subject, draft, this.#guard).handle(message);
      if (entry) entries.push(entry);
      decided.add(id);
    }
    // Direct writes that are all repeats make no commit, and reads would wait for one.
    if (entries.length === 0) this.clock.committed(this.index.latestTx, this.index.ceiling);
    return entries;
  }

  committed(entries: readonly Placed<LedgerEntry>[]): void {
    this.clock.committed(this.index.latestTx, this.index.ceiling);
    this.#lastOutcomes.clear();
    for (const { entry } of entries) if ("eventId" in entry) this.#lastOutcomes.set(keyOf(entry), entry);
    this.#eventsTotal += this.#lastOutcomes.size;
    for (const denial of this.#guard.denials.splice(0)) this.onDenied(denial);
  }

  isPartWay(): boolean {
    return this.#undecided.length > 0;
  }

  gauges(): Record<string, number> {
    return { eventsTotal: this.#eventsTotal };
  }

  async #take(messages: LedgerMessage[]): Promise<void> {
    const last = messages.at(-1);
    this.#undecided.push(...messages);
    // Only right behind a commit does decided mean committed.
    do await this.context.flush(); while (last && this.#undecided.includes(last));
  }

  #salt({ subject, id }: Salting, txTime: number): SaltEntry[] {
    const event = this.index.source(id)?.event;
    const seal: Sealing = {};
    for (const part of event ? unsaltedParts(event) : []) seal[part] = { salt: this.context.random.uuid() };
    return seal.content || seal.old ? [{ kind: "salt", subject, id, seal, txTime }] : [];
  }

  #bindKey({ key, payload, requestId }: KeyUse, txTime: number): LedgerEntry | null {
    const earlier = this.index.keys.binding(key);
    if (earlier && earlier.txTime > txTime - limits.idempotencyMs) return null;
    return { kind: "claim", key, payload, requestId, txTime };
  }
}
