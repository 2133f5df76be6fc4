import { Chance } from "../chance.ts";
import { dayMs, hourMs, type Origin } from "../world.ts";

/** How many are in a room. Every day is a working day, in UTC, with a break for lunch. */
export function peopleAt({ seed, index }: Origin, timeMs: number): number {
  const day = Math.floor(timeMs / dayMs);
  const hour = (timeMs - day * dayMs) / hourMs;
  const chance = new Chance(seed, index, "people", day);
  const lunch = chance.between(11.75, 12.75);
  if (hour >= lunch && hour < lunch + 0.75) return 0;
  const stays = Array.from({ length: 1 + chance.below(3) }, () => ({
    from: chance.between(7.5, 9.5),
    to: chance.between(16, 18.5),
  }));
  return stays.filter(({ from, to }) => hour >= from && hour < to).length;
}
