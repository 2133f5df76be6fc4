import { z } from "../../../deps.ts";
import { decodeCursor, encodeCursor } from "../../../streams/base/cursor.ts";
import { isRefusal, quote, type Refusal } from "../../../streams/base/refusal.ts";
import type { TailPage, TailRequest } from "../../runtime/tail.ts";
import { compareKeys, type Keyed, mergePages, type Page } from "../../runtime/paging.ts";
import { partitionOf, partitionsFor } from "../../runtime/partition.ts";
import type { Shards } from "../../runtime/shard_kind.ts";
import { formatTime } from "../../../streams/base/time.ts";
import { unknownFact } from "../model/checks.ts";
import type { Command, LedgerMessage } from "../model/command.ts";
import { keyOf, type LedgerEvent } from "../model/entry.ts";
import type { Recorded } from "../index/ledger_index.ts";
import type { Trace } from "../provenance/trace.ts";
import {
  type EventFilter,
  type LedgerQueries,
  supposableReads,
  type Supposition,
  type When,
} from "../queries/ledger_queries.ts";
import { inQuestions, Locator } from "./locator.ts";
import type { asOfRequest, stateChainRequest, timelineRequest } from "../facts/requests.ts";
import { type Scope, type Scoped, scopeTest } from "../model/scope.ts";
import type { Slot } from "../queries/slots.ts";
import { type EventView, type Fact, showEvent } from "../facts/views.ts";

export type LedgerShards = Shards<LedgerMessage, LedgerQueries>;

export type Input<Name extends keyof LedgerQueries> = Parameters<LedgerQueries[Name]>[0];
export type Answer<Name extends keyof LedgerQueries> = Awaited<ReturnType<LedgerQueries[Name]>>;

export interface ListRequest {
  subject?: string;
  cursor?: string;
  limit: number;
}

export interface StateChain {
  count: number;
  kept: number;
  truncated: boolean;
  items: Slot[];
  cursor: string | null;
}

const timelineKey = z.tuple([z.string(), z.string(), z.string(), z.string()]);
const stretchKey = z.tuple([z.number(), z.string(), z.string(), z.string(), z.string()]);

/** Reads the ledger as a whole, whichever shards its subjects are on. */
export class LedgerReader {
  /** Whether something lies in the scope. */
  readonly sees: (place: { subject: string; space: string }) => boolean;

  constructor(readonly shards: LedgerShards, readonly scope?: Scope, readonly locator: Locator = new Locator(shards)) {
    this.sees = scopeTest(scope);
  }

  /** The same ledger, in which all that lies outside `scope` doesn't seem to exist. A writer on it writes only there. */
  within(scope: Scope | undefined): LedgerReader {
    return new LedgerReader(this.shards, scope, this.locator);
  }

  /** The same ledger, as it would be with these commands. Only facts, slots and notes by name are read in that way. */
  supposing(commands: readonly Command[]): LedgerReader {
    const { shards } = this;
    const routed = Map.groupBy(commands, ({ subject }) => partitionOf(subject, shards));
    const ask: LedgerShards["ask"] = (partition, name, input, after) => {
      const commands = routed.get(partition);
      if (!commands || !supposableReads.some((each) => each === name)) return shards.ask(partition, name, input, after);
      // The shard answers with the read that is named, which the checker can't follow.
      const read = { name, input } as Supposition["read"];
      return shards.ask(partition, "supposing", { commands, read }) as Promise<Answer<typeof name>>;
    };
    return new LedgerReader(Object.create(shards, { ask: { value: ask } }), this.scope, this.locator);
  }

  /** Asks the shard that a subject's name, or a reader's key, hashes to. */
  ask<Name extends keyof LedgerQueries>(about: string, name: Name, input: Input<Name>): Promise<Answer<Name>> {
    return this.shards.ask(partitionOf(about, this.shards), name, input);
  }

  /** Asks the shard of `subject`, or every shard if there is none, and gives their answers in order. */
  askAll<Name extends keyof LedgerQueries>(name: Name, input: Input<Name>, subject?: string): Promise<Answer<Name>[]> {
    return Promise.all(partitionsFor(subject, this.shards).map((partition) => this.shards.ask(partition, name, input)));
  }

  async asOf(
    request: z.output<typeof asOfRequest>,
  ): Promise<{ facts: Fact[]; validAt: string; txAt: string; cursor: string | null } | Refusal> {
    const page = await this.#gather(request, timelineKey, (input) => this.askAll("asOf", input, input.subject));
    if (isRefusal(page)) return page;
    const { items, txAt, cursor } = page;
    return {
      facts: this.#remembered(items),
      validAt: formatTime(request.validAt ?? txAt),
      txAt: formatTime(txAt),
      cursor,
    };
  }

  async timeline(
    request: z.output<typeof timelineRequest>,
  ): Promise<{ facts: Fact[]; txAt: string; cursor: string | null } | Refusal> {
    const page = await this.#gather(request, stretchKey, (input) => this.askAll("timeline", input, input.subject));
    if (isRefusal(page)) return page;
    return { facts: this.#remembered(page.items), txAt: formatTime(page.txAt), cursor: page.cursor };
  }

  /** The slots, and the facts whose values they show, of which some may be only `claimed`. */
  async stateChain(
    request: z.output<typeof stateChainRequest>,
  ): Promise<{ chain: StateChain; factIds: string[]; claimed: boolean } | Refusal> {
    const query = { ...request, predicate: request.slot, includeRetired: request.include_retired };
    const page = await this.#gather(query, timelineKey, (input) => this.askAll("slots", input, input.subject));
    if (isRefusal(page)) return page;
    const { count, cursor } = page;
    const items = page.items.map(({ slot }) => slot);
    const chain = { count, kept: items.length, truncated: cursor !== null, items, cursor };
    const claimed = page.items.some(({ claimed }) => claimed);
    return { chain, factIds: page.items.flatMap(({ factIds }) => factIds), claimed };
  }

  /** One shard's part of the tail of events. */
  events(partition: number, query: EventFilter & TailRequest): Promise<TailPage<LedgerEvent>> {
    return this.shards.ask(partition, "events", { ...query, within: this.scope });
  }

  async history(factId: string): Promise<EventView[] | Refusal> {
    const fact = await this.find(factId);
    const events = fact && await this.ask(fact.subject, "history", factId);
    return events?.map(showEvent) ?? unknownFact(`Cannot give the history of ${quote(factId)}`);
  }

  /** A fact or a note's revision. */
  async find(id: string): Promise<Trace | undefined> {
    return (await this.locate([id])).get(id);
  }

  /** The same for many ids. `likely` has the subjects that some of them are thought to be of. */
  async locate(ids: Iterable<string>, likely?: ReadonlyMap<string, string | undefined>): Promise<Map<string, Trace>> {
    const ask = (partition: number, ids: string[]): Promise<Trace[]> => this.shards.ask(partition, "traces", ids);
    const traces = await this.locator.find(ids, ask, ({ id }) => id, likely);
    return new Map(traces.filter((trace) => trace.is !== "other" && this.sees(trace)).map((each) => [each.id, each]));
  }

  /** Finds events of any kind by their keys. */
  async recorded(keys: Iterable<string>): Promise<Map<string, Recorded>> {
    const ask = (partition: number, ids: string[]): Promise<Recorded[]> => this.shards.ask(partition, "recorded", ids);
    const found = await this.locator.find(keys, ask, ({ event }) => keyOf(event));
    return new Map(found.filter(({ event }) => this.sees(event)).map((each) => [keyOf(each.event), each]));
  }

  /** The key of the last event of each of these subjects, or null if it has none. */
  async lastKeys(subjects: Iterable<string>): Promise<Map<string, string | null>> {
    const answers = [...Map.groupBy(new Set(subjects), (name) => partitionOf(name, this.shards))]
      .flatMap(([partition, names]) => inQuestions(names).map((some) => this.shards.ask(partition, "lastKeys", some)));
    return new Map((await Promise.all(answers)).flat());
  }

  /** Makes `asked`, or now if that is earlier, final on every shard, and gives it. */
  async settle(asked = Infinity): Promise<number> {
    const txAt = Math.min(asked, await this.now());
    await this.askAll("settle", { txAt, pinned: true });
    return txAt;
  }

  /** The ledger's "now": the latest of its shards' clocks, so that it is behind no write that was acknowledged. */
  async now(): Promise<number> {
    return Math.max(...await this.askAll("now", null));
  }

  /**
   * Asks the shards that `request` concerns at one `txAt`. The cursor keeps that for the pages that follow, and with it
   * the count of all matches, for a list that has one.
   */
  async #gather<Request extends ListRequest & When, Key extends (string | number)[], Item>(
    request: Request,
    key: z.ZodType<Key>,
    ask: (
      input: Request & Scoped & { after?: Key },
    ) => Promise<(Page<Keyed<Key, Item>> & { txAt: number; count?: number })[]>,
  ): Promise<{ items: Item[]; txAt: number; count: number; cursor: string | null } | Refusal> {
    // A schema costs more to make than a read of one timeline.
    const resumed = request.cursor === undefined
      ? undefined
      : decodeCursor(z.tuple([z.int(), key, z.int().min(0).optional()]), request.cursor);
    if (isRefusal(resumed)) return resumed;
    const [asked, after, counted] = resumed ?? [request.txAt];
    const pinned = partitionsFor(request.subject, this.shards).length > 1;
    const txAt = pinned ? Math.min(asked ?? Infinity, await this.now()) : asked;
    const pages = await ask({ ...request, txAt, pinned, after, isCounted: counted !== undefined, within: this.scope });
    const answeredAt = Math.max(...pages.map((page) => page.txAt));
    const { items, more } = mergePages(pages, (a, b) => compareKeys(a.key, b.key), request.limit);
    const count = counted ?? pages.reduce((sum, { count = 0 }) => sum + count, 0);
    const cursor = more ? encodeCursor([answeredAt, items.at(-1)?.key, ...count > 0 ? [count] : []]) : null;
    return { items: items.map(({ item }) => item), txAt: answeredAt, count, cursor };
  }

  /** What has just been read is what a write is most likely to name. */
  #remembered(facts: Fact[]): Fact[] {
    for (const { factId, subject } of facts) this.locator.remember(factId, partitionOf(subject, this.shards));
    return facts;
  }
}

/** What a request's cursor holds, or undefined on the first page. */
export function resume<Key>(key: z.ZodType<Key>, { cursor }: { cursor?: string }): Key | undefined | Refusal {
  return cursor === undefined ? undefined : decodeCursor(key, cursor);
}
