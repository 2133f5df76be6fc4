/** The period that the Body view shows, and what was sensed in it. */

import type { Place } from "../address.ts";
import { call, type OutputOf } from "../api.ts";
import type { Span } from "../charts/scale.ts";
import { durations } from "../format.ts";

export type Stimulus = OutputOf<"listStimuli">["stimuli"][number];

const { minute, hour, day } = durations;
export const lengths = new Map(
  Object.entries({ "1m": minute, "15m": 15 * minute, "1h": hour, "6h": 6 * hour, "24h": day, "7d": 7 * day }),
);

const stimuliMax = 3_000;
const pointsMax = 600;

export class Period {
  stimuli: Stimulus[] = [];
  /** If the stimuli were thinned, to one in this many milliseconds. */
  step: number | undefined;
  /** Whether the start of the period is missing, because it was trimmed or would have been too much. */
  isCut = false;
  #lengthMs: number = minute;
  /** The time of the newest stimulus, which on a recorded body is all that "now" can mean. */
  #latestMs: number | undefined;
  #validAt: number | null = null;
  #isLive = true;

  get span(): Span {
    const present = this.#isLive ? Math.max(Date.now(), this.#latestMs ?? 0) : this.#latestMs ?? Date.now();
    const to = this.#validAt === null
      ? present
      : Math.max(this.#validAt, Math.min(present, this.#validAt + this.#lengthMs / 2));
    return [to - this.#lengthMs, to];
  }

  static async load(
    { moment: { validAt }, signal }: Place,
    body: string,
    isLive: boolean,
    length?: string,
  ): Promise<Period> {
    const period = new Period();
    const query = { body, order: "newest", limit: stimuliMax } as const;
    const newest = await call("listStimuli", query, signal);
    const times = newest.stimuli.filter(isTimely).map(({ time }) => Date.parse(time));
    period.#latestMs = times.length > 0 ? Math.max(...times) : undefined;
    [period.#validAt, period.#isLive] = [validAt, isLive];
    // Unless one is asked for, it is about as long as those newest stimuli reach back.
    const reachMs = period.span[1] - Math.min(...times);
    const fitting = [...lengths.values()].find((ms) =>
      1.5 * ms >= (validAt === null ? reachMs : (period.#latestMs ?? 0) - Math.min(...times))
    );
    period.#lengthMs = lengths.get(length ?? "") ?? fitting ?? 7 * day;

    const [from, to] = [Math.floor(period.span[0]), validAt === null ? undefined : Math.ceil(period.span[1]) + 1];
    const isEnough = !newest.more || Math.min(...times) <= from;
    let page = isEnough ? newest : await call("listStimuli", { ...query, from, to }, signal);
    if (!isEnough && page.more) {
      period.step = Math.ceil(period.#lengthMs / pointsMax);
      page = await call("listStimuli", { ...query, from, to, step: period.step }, signal);
    }
    period.isCut = (!isEnough && page.more) || Date.parse(page.trimmedUpTo ?? "") > from;
    period.stimuli = page.stimuli.toReversed();
    return period;
  }

  /** Takes in what has just arrived. False means that it now holds too many, and should be loaded afresh. */
  add(stimuli: Stimulus[]): boolean {
    for (const { time } of stimuli.filter(isTimely)) {
      this.#latestMs = Math.max(this.#latestMs ?? -Infinity, Date.parse(time));
    }
    const [from, to] = this.span;
    const isShown = ({ time }: Stimulus): boolean => Date.parse(time) >= from && Date.parse(time) <= to;
    this.stimuli = [...this.stimuli, ...stimuli].filter(isShown);
    return this.stimuli.length <= 4 * stimuliMax;
  }
}

/** One from a sensor whose clock is far ahead must not drag the period along. */
function isTimely({ time, receivedTime }: Stimulus): boolean {
  return Date.parse(time) < Date.parse(receivedTime) + minute;
}
