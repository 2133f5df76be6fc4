/** A walled yard with round pillars, in metres. Its middle is at (0, 0), and angles run anticlockwise from x. */

import { Chance } from "../chance.ts";
import type { Origin } from "../world.ts";

export interface Point {
  x: number;
  y: number;
}

export type Yard = (Point & { radius: number })[];

const half = { x: 5, y: 4 };

/** One pillar in each quarter, which leaves the middle free to start in. */
export function yardOf({ seed, index }: Origin): Yard {
  const chance = new Chance(seed, index, "yard");
  return [-1, 1].flatMap((sideX) =>
    [-1, 1].map((sideY) => ({
      x: sideX * chance.between(1.5, 3.5),
      y: sideY * chance.between(1.2, 2.5),
      radius: chance.between(0.3, 0.6),
    }))
  );
}

/** The distance to the nearest wall or pillar. */
export function clearance(yard: Yard, { x, y }: Point): number {
  const pillars = yard.map((pillar) => Math.hypot(pillar.x - x, pillar.y - y) - pillar.radius);
  return Math.min(half.x - Math.abs(x), half.y - Math.abs(y), ...pillars);
}

/** The distance to the first thing in one direction. */
export function rangeOf(yard: Yard, { x, y }: Point, angle: number): number {
  const [dx, dy] = [Math.cos(angle), Math.sin(angle)];
  const pillars = yard.map((pillar) => {
    const along = (pillar.x - x) * dx + (pillar.y - y) * dy;
    const across = (pillar.x - x) * dy - (pillar.y - y) * dx;
    return along > 0 && Math.abs(across) < pillar.radius
      ? along - Math.sqrt(pillar.radius ** 2 - across ** 2)
      : Infinity;
  });
  const wall = (limit: number, at: number, step: number): number => (limit - at * Math.sign(step)) / Math.abs(step);
  return Math.min(wall(half.x, x, dx), wall(half.y, y, dy), ...pillars);
}
