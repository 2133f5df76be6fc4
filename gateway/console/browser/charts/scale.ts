/** Time along an axis, from 0 to 1. */

export type Span = readonly [from: number, to: number];

/** Straight between its knots. A time outside them is at the nearer end. */
export class Scale {
  private constructor(readonly knots: readonly number[], private readonly places: readonly number[]) {}

  static linear([from, to]: Span): Scale {
    return new Scale([from, Math.max(to, from + 1)], [0, 1]);
  }

  /**
   * Gives each step between two of `times` about the same room, whether it lasted a millisecond or a month. Each of
   * `stressed` is widened until it can be seen among a thousand others, and so are the first step and the last.
   */
  static stepped(times: readonly number[], stressed: readonly Span[]): Scale {
    const knots = sortedOnce(times);
    if (knots.length < 2) return Scale.linear([knots[0] ?? 0, knots[0] ?? 0]);
    const gaps = knots.slice(1).map((time, i) => time - (knots[i] ?? 0));
    const median = gaps.toSorted((a, b) => a - b)[gaps.length >> 1] ?? 1;
    const weights = gaps.map((gap) => clamp(Math.cbrt(gap / median), 0.5, 2));
    const total = sum(weights);
    const widen = (first: number, end: number, share: number): void => {
      const factor = Math.max(1, share * total / sum(weights.slice(first, end)));
      for (let i = first; i < end; i++) weights[i] = (weights[i] ?? 0) * factor;
    };
    for (const [from, to] of stressed) {
      const first = clamp(lastAtOrBefore(knots, from), 0, gaps.length - 1);
      widen(first, clamp(lastAtOrBefore(knots, to), first + 1, gaps.length), Math.min(0.14, 1 / stressed.length));
    }
    weights[0] = 0.035 * total;
    widen(gaps.length - 1, gaps.length, 0.07);
    const whole = sum(weights);
    let reached = 0;
    return new Scale(knots, [0, ...weights.map((weight) => (reached += weight) / whole)]);
  }

  get span(): Span {
    return [this.knots[0] ?? 0, this.knots.at(-1) ?? 0];
  }

  placeOf(time: number): number {
    return interpolate(this.knots, this.places, time);
  }

  timeAt(place: number): number {
    return interpolate(this.places, this.knots, place);
  }
}

export function sortedOnce(times: readonly number[]): number[] {
  return [...new Set(times)].filter(Number.isFinite).sort((a, b) => a - b);
}

/** The index of the last of `sorted` that is at most `value`, or -1. */
export function lastAtOrBefore(sorted: readonly number[], value: number): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((sorted[middle] ?? 0) <= value) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

export function clamp(value: number, min: number, max: number): number {
  return Math.min(max, Math.max(min, value));
}

function interpolate(from: readonly number[], to: readonly number[], value: number): number {
  const i = clamp(lastAtOrBefore(from, value), 0, from.length - 2);
  const [a = 0, b = 1, c = 0, d = 1] = [from[i], from[i + 1], to[i], to[i + 1]];
  return c + (d - c) * clamp((value - a) / (b - a), 0, 1);
}

function sum(numbers: readonly number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}
