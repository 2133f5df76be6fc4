import { Chance } from "../chance.ts";
import { dayMs, hourMs } from "../world.ts";

export interface Weather {
  celsius: number;
  /** From 0 at night to 1 at a clear noon. */
  sun: number;
}

/** Winter at the prime meridian, the same for every room of a building. */
export function weatherAt(seed: number, timeMs: number): Weather {
  const day = Math.floor(timeMs / dayMs);
  const hour = (timeMs - day * dayMs) / hourMs;
  // Each day drifts towards the next, so that midnight brings no jump.
  const drifting = (what: string, min: number, max: number): number => {
    const on = (day: number): number => new Chance(seed, what, day).between(min, max);
    return on(day) + (on(day + 1) - on(day)) * hour / 24;
  };
  return {
    celsius: drifting("warmth", -1, 7) + 4 * Math.cos((hour - 15) * Math.PI / 12),
    sun: drifting("sky", 0.2, 1) * (hour > 8 && hour < 16 ? Math.sin((hour - 8) * Math.PI / 8) : 0),
  };
}
