import { pLimit } from "../../../deps.ts";
import { Unavailable } from "../../../streams/base/failure.ts";
import type { Bodies } from "../body/bodies.ts";
import type { OutboxParcel } from "../index/parcel.ts";
import type { Home } from "../instance/home.ts";
import type { StepEntry } from "../records/entries.ts";
import { type News, sensedChange } from "../records/news.ts";
import type { Look, Watchers } from "../watch/watchers.ts";
import type { Order } from "./protocol.ts";
import { isFresh, looksFor, overtakenIn, type StepLook } from "./step_looks.ts";

/** One shard's part in runs. All that it hands to its bodies for a step goes into one commit, with the step itself. */
export class StepTaker {
  /** The last step that it has heard of. Only one in which it had something to do is in the journal. */
  #last: StepEntry | undefined;
  #conductor: string | null = null;
  /** An order that is given again waits for the first. */
  readonly #turns = pLimit(1);

  /**
   * `settled` resolves when these bodies' instances have handled all that they have now. `isConducting` asks the
   * conductor's shard.
   */
  constructor(
    private readonly home: Home,
    private readonly bodies: Bodies,
    private readonly watchers: Watchers,
    private readonly settled: (bodies: string[]) => Promise<unknown>,
    private readonly isConducting: (conductor: string) => Promise<boolean> | boolean,
  ) {
    this.#last = home.index.lastStep;
  }

  /** The last step of a run that is under way, as far as it knows. */
  get openStep(): StepEntry | undefined {
    return this.#last?.over ? undefined : this.#last;
  }

  submit(conductor: string): Promise<{ step?: StepEntry; isTaken: boolean }> {
    return this.#obey(conductor, () => ({ step: this.#last, isTaken: this.#hasTaken(this.#last) }));
  }

  take(order: Order): Promise<OutboxParcel[]> {
    const { conductor, step } = order;
    return this.#obey(conductor, async () => {
      this.#reach(step);
      // The conductor needs the parcels of the step before until every shard has had their messages.
      this.home.held.releaseBefore(step.tag.n - 1);
      await this.bodies.swept();
      const isRepeat = this.#hasTaken(step);
      const involved = await this.#handOut(order, isRepeat ? [] : await looksFor(order, this.watchers, this.bodies));
      const awaited = isRepeat ? this.#recordedWithMail() : involved;
      if (awaited.length > 0) await this.settled(awaited);
      return this.home.held.ofStep(step.tag.n);
    });
  }

  end(conductor: string, step: StepEntry): Promise<void> {
    return this.#obey(conductor, () => {
      const { held, index, pending, context } = this.home;
      const over: StepEntry = { ...step, over: true };
      this.#reach(over);
      held.releaseBefore(step.tag.n + 1, { isEnd: true });
      if (index.lastStep && !index.lastStep.over) pending.add(over);
      context.wake();
    });
  }

  /**
   * What a former conductor has sent may still be on its way, and this shard's new owner has never heard of its successor.
   * A step's number can't tell the two apart, since steps in which nothing happened are forgotten in a restart.
   */
  #obey<Result>(conductor: string, work: () => Result | Promise<Result>): Promise<Result> {
    return this.#turns(async () => {
      if (conductor !== this.#conductor && !await this.isConducting(conductor)) {
        throw new Unavailable("Cannot take the step: another conductor has taken over");
      }
      this.#conductor = conductor;
      return await work();
    });
  }

  #reach(step: StepEntry): void {
    if (step.tag.n < (this.#last?.tag.n ?? 0)) throw new Unavailable("Cannot take the step: a later one has begun");
    this.#last = step;
  }

  #hasTaken(step: StepEntry | undefined): boolean {
    return this.home.index.lastStep?.tag.n === step?.tag.n;
  }

  /** Gives the bodies that have got something. */
  async #handOut({ step, rows, news }: Order, looks: StepLook[]): Promise<string[]> {
    const { bodies, watchers, home } = this;
    const { tag } = step;
    const { told = [], untold = [] } = Object.groupBy(looks, (look) => watchers.isNews(look) ? "told" : "untold");
    const overtaken = overtakenIn(step, bodies, watchers, home);
    for (const look of untold) watchers.accept(look, false);
    const fed = new Set(rows.map(({ body }) => body));
    const followers = tag.microstep === 0 && tag.time !== undefined ? [...bodies.followers.keys()] : [];
    const involved = new Set([...fed, ...followers, ...told.map(({ watcher }) => watcher.body)]);
    if (involved.size + news.length + overtaken.length === 0) return [];
    await home.commit(() => {
      home.pending.add(step);
      for (const entry of overtaken) home.pending.add(entry);
      const changes = told.flatMap((look) => this.#accept(look, step));
      const atOwnTime = new Set(told.filter(({ isAtRunTime }) => !isAtRunTime).map(({ watcher }) => watcher.body));
      for (const { body } of news) atOwnTime.delete(body);
      for (const [id, heard] of Map.groupBy([...changes, ...news], ({ body }) => body)) {
        const body = bodies.visit(id);
        // Live bodies never wait, and nobody waits for them.
        if (body.recordedTime === undefined) body.hear(heard);
        else body.hear(heard, { tag, time: atOwnTime.has(id) ? undefined : tag.time });
        if (body.recordedTime !== undefined) involved.add(id);
      }
      for (const row of rows) bodies.handle(row.op === "sense" || row.op === "move" ? { ...row, tag } : row);
      for (const id of followers) if (!fed.has(id) && tag.time !== undefined) bodies.visit(id).follow(tag.time, tag);
    });
    return [...involved];
  }

  #accept(look: Look, step: StepEntry): News[] {
    const { watcher: { cognet, body }, changes, refusal } = look;
    const visited = this.bodies.visit(body);
    if (!this.watchers.accept(look, true)) return [];
    if (refusal) visited.fault(cognet, refusal.message, step.tag);
    return changes.map((change) => ({
      body,
      to: cognet,
      sensed: sensedChange(change),
      chain: isFresh(change, step) ? change.cause?.chain : undefined,
    }));
  }

  /** After a restart nothing but the mailboxes says who has been given something in a step. */
  #recordedWithMail(): string[] {
    const instances = this.bodies.cognets.values().flatMap(({ runner }) => runner.instances.values());
    const ids = new Set(
      instances.filter(({ mailbox, book }) => mailbox.length > 0 || !book.isCommitted).map(({ body }) => body),
    );
    return ids.values().filter((id) => this.bodies.recordedTime(id) !== undefined).toArray();
  }
}
