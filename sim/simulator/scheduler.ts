import { createHash } from "node:crypto";
import { nextTick } from "node:process";
import { setImmediate } from "node:timers/promises";
import { seededRandom } from "../../actors/cognet/sandbox/random.ts";
import { PriorityQueue } from "../../deps.ts";
import type { Timer } from "../../streams/base/clock.ts";
import type { Random } from "../../streams/base/random.ts";

interface Step {
  atMs: number;
  /** Of two steps at one time, the one that was planned first runs first. */
  order: number;
  work: (() => void) | null;
}

/** The real event loop gets a turn this often, so that it can notice a Ctrl-C. */
const stepsPerTurn = 5_000;

/**
 * Virtual time, and the one source of chance. It runs one step at a time, lets every promise that the step has settled
 * run on, and then leaps to the next. So the seed decides all that happens, and waiting costs nothing.
 */
export class Scheduler implements Random {
  nowMs = 0;
  steps = 0;
  readonly fraction: () => number;
  readonly #queue = new PriorityQueue<Step>([], (a, b) => a.atMs - b.atMs || a.order - b.order);
  #planned = 0;
  readonly #outside = new Set<Promise<unknown>>();
  readonly #trace = createHash("sha256");

  constructor(seed: string, private readonly onTrace?: (line: string) => void) {
    this.fraction = seededRandom(seed);
  }

  between(min: number, max: number): number {
    return min + (max - min) * this.fraction();
  }

  pick<Item>(items: readonly Item[]): Item {
    const item = items[Math.floor(this.between(0, items.length))];
    if (item === undefined) throw new Error("There is nothing to pick from");
    return item;
  }

  uuid(): string {
    const digits = (count: number): string =>
      Math.floor(this.between(0, 16 ** count)).toString(16).padStart(count, "0");
    return [8, 4, 4, 4, 12].map(digits).join("-");
  }

  at(atMs: number, work: () => void): Timer {
    const step: Step = { atMs, order: this.#planned++, work };
    this.#queue.push(step);
    return { cancel: () => void (step.work = null) };
  }

  sleep(ms: number): Promise<void> {
    return new Promise((resolve) => this.at(this.nowMs + ms, resolve));
  }

  /**
   * Waits for work in the real world, such as a child process's. Virtual time stands still meanwhile, and the outcome
   * arrives `ms` later as a step of its own. So it doesn't matter how long the work really took.
   */
  async outside<Result>(work: Promise<Result>, ms = 0): Promise<Result> {
    this.#outside.add(work.catch(() => {}));
    await this.sleep(ms);
    return await work;
  }

  /** Adds a line to the trace. Its time and the count of steps make the hash tell of everything in between too. */
  note(line: string): void {
    this.#trace.update(`${this.nowMs} ${this.steps} ${line}\n`);
    this.onTrace?.(`${(this.nowMs / 1_000).toFixed(4).padStart(9)}  ${line}`);
  }

  get traceHash(): string {
    return this.#trace.copy().digest("hex");
  }

  /** Runs steps until `main` has ended. */
  async run<Result>(main: () => Promise<Result>): Promise<Result> {
    let isOver = false;
    const result = main().finally(() => isOver = true);
    // Its failure is passed on below, and mustn't count as unhandled until then.
    result.catch(() => {});
    while (true) {
      // Ticks come after all the promises that are ready.
      await new Promise((resolve) => nextTick(resolve));
      for (const work of this.#outside) await work.then(() => this.#outside.delete(work));
      if (isOver) return await result;
      const step = this.#next();
      this.nowMs = Math.max(this.nowMs, step.atMs);
      if (++this.steps % stepsPerTurn === 0) await setImmediate();
      step.work?.();
    }
  }

  #next(): Step {
    for (let step; (step = this.#queue.pop());) if (step.work) return step;
    throw new Error("The simulation waits for something that is outside virtual time");
  }
}
