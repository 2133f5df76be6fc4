import { Condition } from "../../../streams/base/condition.ts";
import { Unavailable } from "../../../streams/base/failure.ts";
import type { LedgerReader } from "../../ledger/client/ledger_reader.ts";
import { DirectWriter } from "../../ledger/client/direct_writer.ts";
import type { LedgerPoint } from "../../ledger/model/watch.ts";
import { compareKeys } from "../../runtime/paging.ts";
import { partitionOf, partitionsFor } from "../../runtime/partition.ts";
import type { Shards } from "../../runtime/shard_kind.ts";
import type { OutboxParcel } from "../index/parcel.ts";
import { deliverReads, deliverWrites } from "../instance/memory_writes.ts";
import { messagesOf } from "../instance/post.ts";
import type { StepEntry, Tag } from "../records/entries.ts";
import type { BodyMessage } from "../records/messages.ts";
import type { News } from "../records/news.ts";
import type { LockstepQueries } from "./protocol.ts";

/** The rows of one time. A run that only passes on outside changes has neither. */
export interface Instant {
  time?: number;
  rows: BodyMessage[];
}

/**
 * Does what those who aren't in a rerun did in a step, and gives the messages that they sent. If it `isIdle`, nobody
 * watches, and they do nothing more at this time.
 */
export type Bystanders = (tag: Tag) => Promise<{ news: News[]; hasEffects: boolean; isIdle: boolean }>;

/**
 * Takes the shards through the steps of one time after another.
 *
 * A step has two halves with a barrier behind each. First every shard runs its ticks, and holds back what they write and
 * send, so all of them read the same ledger. Then the writes go to the ledger in order of cognet and body, and the next
 * step hands out the changes and the messages.
 */
export class Stepper {
  last: StepEntry | undefined;
  readonly #writer: DirectWriter;
  /** The ledger has all of the steps up to this one. */
  #deliveredUpTo = 0;
  readonly #progress = new Condition();
  /** Where the ledger stood behind the last step, if that was of this run. */
  #points: LedgerPoint[] | null = null;

  constructor(
    readonly id: string,
    private readonly signal: AbortSignal,
    private readonly shards: Shards<never, LockstepQueries>,
    private readonly ledger: LedgerReader,
    private readonly bystanders?: Bystanders,
  ) {
    this.#writer = new DirectWriter(ledger);
  }

  /** Others may have written since the last step. */
  beginRun(): void {
    this.#points = null;
  }

  async play({ time, rows }: Instant): Promise<void> {
    const points = this.#points ?? await this.#ledgerPoints();
    const tag = { n: (this.last?.tag.n ?? 0) + 1, time, microstep: 0 };
    const [before, fed] = [points.map(({ seq }) => seq), [...this.routed(rows).keys()]];
    await this.#playFrom({ kind: "step", tag, points, before, fed }, rows, []);
  }

  /** Repeats a step that may have been left at any point. The ledger skips what it has, and says again what it refused. */
  async finish(step: StepEntry, rows: BodyMessage[]): Promise<void> {
    const { n, microstep } = step.tag;
    const held = microstep > 0
      ? await this.askAll((partition) => this.shards.ask(partition, "heldParcels", n - 1))
      : [];
    await this.#playFrom(step, rows, await this.#deliver(held.flat()));
  }

  async endRun(): Promise<void> {
    const { last: step, id: conductor } = this;
    if (!step) return;
    this.#noteDelivered(step);
    await this.askAll((partition) => this.shards.ask(partition, "endRun", { conductor, step }));
  }

  async delivered(n: number): Promise<void> {
    await this.#progress.until(() => this.#deliveredUpTo >= n);
  }

  routed<Item extends { body: string }>(items: Item[]): Map<number, Item[]> {
    return Map.groupBy(items, ({ body }) => partitionOf(body, this.shards));
  }

  askAll<Answer>(ask: (partition: number) => Promise<Answer>): Promise<Answer[]> {
    if (this.signal.aborted) throw new Unavailable("Cannot go on with the run: its conductor has moved");
    return Promise.all(partitionsFor(undefined, this.shards).map(ask));
  }

  /** Takes a step, and those that follow from it at the same time. */
  async #playFrom(step: StepEntry, rows: BodyMessage[], news: News[]): Promise<void> {
    while (true) {
      this.last = step;
      const parcels = await this.#order(step, rows, news);
      [rows, news] = [[], await this.#deliver(parcels)];
      this.#noteDelivered(step);
      const others = await this.bystanders?.(step.tag);
      if (others?.news.length) news = [...news, ...others.news].sort((a, b) => compareKeys(senderOf(a), senderOf(b)));
      if (others?.isIdle && news.length === 0) return;
      const { n, time, microstep } = step.tag;
      const hasEffects = others?.hasEffects || parcels.some(({ writes, sends }) => writes.length + sends.length > 0);
      const points = this.#points = hasEffects ? await this.#ledgerPoints() : step.points;
      // What comes due at a time is heard together with what its readings have changed, so there is always a second step.
      if (!hasEffects && (microstep > 0 || time === undefined)) return;
      const tag = { n: n + 1, time, microstep: microstep + 1 };
      step = { kind: "step", tag, points, before: step.points.map(({ seq }) => seq), fed: [] };
    }
  }

  async #order(step: StepEntry, allRows: BodyMessage[], allNews: News[]): Promise<OutboxParcel[]> {
    const [rows, news] = [this.routed(allRows), this.routed(allNews)];
    const parcels = await this.askAll((partition) => {
      const order = { conductor: this.id, step, rows: rows.get(partition) ?? [], news: news.get(partition) ?? [] };
      return this.shards.ask(partition, "takeStep", order);
    });
    return parcels.flat();
  }

  /** Gives what the next step is to hand out, in an order that depends only on names. */
  async #deliver(parcels: OutboxParcel[]): Promise<News[]> {
    parcels.sort((a, b) => compareKeys([a.cognet, a.body, a.tick], [b.cognet, b.body, b.tick]));
    const [complaints] = await Promise.all([deliverWrites(this.#writer, parcels), deliverReads(this.#writer, parcels)]);
    return [...complaints, ...parcels.flatMap(messagesOf)];
  }

  #noteDelivered({ tag }: StepEntry): void {
    this.#deliveredUpTo = tag.n;
    this.#progress.notify();
  }

  #ledgerPoints(): Promise<LedgerPoint[]> {
    return this.ledger.askAll("point", {});
  }
}

function senderOf({ sensed: { from } }: News): string[] {
  return [from?.cognet ?? "", from?.body ?? ""];
}
