import { addAbortListener } from "node:events";
import { pLimit } from "../../../deps.ts";
import { Unavailable } from "../../../streams/base/failure.ts";
import { limits } from "../../../streams/base/limits.ts";
import type { LedgerReader } from "../../ledger/client/ledger_reader.ts";
import type { ShardContext, Shards } from "../../runtime/shard_kind.ts";
import type { StepEntry } from "../records/entries.ts";
import type { LockstepQueries, Pause, Row } from "./protocol.ts";
import { StepTimes } from "./step_times.ts";
import { type Instant, Stepper } from "./stepper.ts";

/**
 * Takes recorded bodies through their readings in lockstep. Runs take turns.
 *
 * It stores nothing. Each shard journals the steps that it takes, and all that is done for a step can be done again, so
 * a new conductor repeats the last one and goes on from there.
 */
export class Conductor {
  readonly #turns = pLimit(1);
  readonly #stepper: Stepper;
  /** False while the shards must be asked where they stand. */
  #knowsLast = false;
  /** When it found that the last step lacks some of its readings. */
  #cutSinceMs: number | null = null;
  #pause: { id: string; begun: Promise<Pause>; end(): void } | null = null;

  constructor(
    private readonly context: ShardContext,
    private readonly shards: Shards<never, LockstepQueries>,
    ledger: LedgerReader,
  ) {
    this.#stepper = new Stepper(context.random.uuid(), context.signal, shards, ledger);
    this.#finishSoon(0);
    addAbortListener(context.signal, () => this.#pause?.end());
  }

  get id(): string {
    return this.#stepper.id;
  }

  /** Without rows it leaves a step alone that a crash has cut in two, unless it `mustFinish` that. */
  async conduct(rows: Row[], mustFinish = false): Promise<void> {
    const { clock, signal } = this.context;
    while (!await this.#inTurn(() => this.#run(rows, mustFinish))) await clock.sleep(limits.attemptMs / 2, signal);
  }

  /** A run that is under way gets there by itself, and one that isn't takes a turn. */
  stepDelivered(n: number): Promise<void> {
    return Promise.race([this.#stepper.delivered(n), this.conduct([], true)]);
  }

  /** Takes a turn in which no run goes on, until `resume`. A pause of another id ends. */
  pause(id: string): Promise<Pause> {
    if (this.#pause?.id === id) return this.#pause.begun;
    this.#pause?.end();
    const [begun, ended] = [Promise.withResolvers<Pause>(), Promise.withResolvers<void>()];
    this.#pause = { id, begun: begun.promise, end: ended.resolve };
    this.#inTurn(async () => {
      const isCut = await this.#finishUnlessCut();
      begun.resolve(isCut ? "cut" : "paused");
      if (!isCut) await ended.promise;
    }).catch((error) => {
      if (this.#pause?.id === id) this.#pause = null;
      begun.reject(error);
    });
    return begun.promise;
  }

  /** Ends any pause, and says whether it was this one. */
  resume(id: string): boolean {
    const wasPaused = this.#pause?.id === id;
    this.#pause?.end();
    this.#pause = null;
    return wasPaused;
  }

  /** False if it must wait, because the sender of another run that a crash has cut short may still come back. */
  async #run(rows: Row[], mustFinish: boolean): Promise<boolean> {
    const unfinished = await this.#recover();
    const instants = rows.length > 0 ? await this.#instantsOf(rows) : [];
    if (unfinished) {
      const isFirst = unfinished.step.tag.microstep === 0 && unfinished.step.tag.time === instants[0]?.time;
      if (unfinished.lacksRows && !isFirst) {
        if (instants.length === 0 && !mustFinish) return true;
        const nowMs = this.context.clock.monotonicMs();
        if (nowMs - (this.#cutSinceMs ??= nowMs) < limits.outageMsMax) return false;
      }
      await this.#finish(unfinished.step, isFirst ? instants.shift()?.rows ?? [] : []);
    }
    for (const instant of rows.length > 0 ? instants : [{ rows: [] }]) await this.#stepper.play(instant);
    await this.#stepper.endRun();
    return true;
  }

  /** A run that a crash or an outage has interrupted doesn't wait for the next. */
  #finishSoon(ms: number): void {
    const { clock, signal } = this.context;
    clock.sleep(ms, signal).then(() => signal.aborted ? undefined : this.#inTurn(() => this.#finishUnlessCut()))
      .catch((error) => error instanceof Unavailable || this.context.fail(error));
  }

  /** True if the last step still lacks some of its readings. */
  async #finishUnlessCut(): Promise<boolean> {
    const unfinished = await this.#recover();
    if (unfinished?.lacksRows) this.#cutSinceMs ??= this.context.clock.monotonicMs();
    if (!unfinished || unfinished.lacksRows) return unfinished !== null;
    await this.#finish(unfinished.step, []);
    await this.#stepper.endRun();
    return false;
  }

  #finish(step: StepEntry, rows: Instant["rows"]): Promise<void> {
    [this.#knowsLast, this.#cutSinceMs] = [true, null];
    return this.#stepper.finish(step, rows);
  }

  #inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.#turns(async () => {
      this.#stepper.beginRun();
      try {
        return await work();
      } catch (error) {
        this.#knowsLast = false;
        this.#finishSoon(limits.attemptMs);
        throw error;
      }
    });
  }

  /** Gives the last step, unless its run is over. */
  async #recover(): Promise<{ step: StepEntry; lacksRows: boolean } | null> {
    if (this.#knowsLast) return null;
    const stepper = this.#stepper;
    const answers = await stepper.askAll((partition) => this.shards.ask(partition, "submit", stepper.id));
    const n = Math.max(...answers.map(({ step }) => step?.tag.n ?? 0));
    const steps = answers.flatMap(({ step }) => step?.tag.n === n ? step : []);
    const [step] = steps;
    if (step && !steps.some(({ over }) => over)) {
      const hasTaken = (partition: number): boolean =>
        answers[partition]?.step?.tag.n === n && answers[partition].isTaken;
      return { step, lacksRows: !step.fed.every(hasTaken) };
    }
    [stepper.last, this.#knowsLast] = [step, true];
    await stepper.endRun();
    return null;
  }

  /** Leaves out the rows that their bodies have had, and sorts the others by time. */
  async #instantsOf(rows: Row[]): Promise<Instant[]> {
    const sourceOf = ({ body, mark }: Row): string => `${body}\0${mark.key}`;
    const reached = new Map<string, number>();
    const times = new Map<string, StepTimes>();
    const routed = this.#stepper.routed([...new Map(rows.map((row) => [sourceOf(row), row])).values()]);
    await Promise.all(Array.from(routed, async ([partition, some]) => {
      const sources = some.map(({ body, mark }) => ({ body, key: mark.key }));
      const standings = await this.shards.ask(partition, "standings", sources);
      for (const [i, row] of some.entries()) {
        reached.set(sourceOf(row), standings[i]?.row ?? -1);
        times.set(row.body, new StepTimes(standings[i]?.clock));
      }
    }));
    const fresh = rows.filter((row) => row.mark.row > (reached.get(sourceOf(row)) ?? -1));
    const byTime = Map.groupBy(fresh, ({ body, time, receivedMs }) => times.get(body)?.of(time, receivedMs) ?? time);
    return Array.from(byTime, ([time, rows]) => ({ time, rows })).sort((a, b) => a.time - b.time);
  }
}
