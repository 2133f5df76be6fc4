/** A colour for each value of a predicate. The colours themselves are in the style sheet, once for each theme. */

import { figure, valueText } from "../format.ts";
import { clamp } from "./scale.ts";

const shades = 12;
const hues = 8;

export interface Palette {
  classOf(value: unknown): string;
  /** Either the ends of a ramp, or the first few values with their colours. */
  legend: { low: string; high: string } | { text: string; className: string }[];
}

/** The hue that each value of a predicate was first given. It keeps that in every chart, and while the times move. */
const given = new Map<string, Map<string, number>>();
const rememberedMax = 5_000;

export function paletteOf(predicate: string, values: readonly unknown[]): Palette {
  const numbers = values.filter((value) => typeof value === "number").sort((a, b) => a - b);
  if (numbers.length < values.length || new Set(numbers).size < 2) return huesOf(predicate, values);
  // One wild reading must not wash out the differences between all the others.
  const margin = Math.floor(numbers.length / 50);
  const trimmed = numbers[margin] === numbers.at(-1 - margin)
    ? numbers
    : numbers.slice(margin, numbers.length - margin);
  const [low = 0, high = 1] = [trimmed[0], trimmed.at(-1)];
  return {
    classOf: (value) =>
      `shade-${typeof value === "number" ? Math.round(clamp((value - low) / (high - low), 0, 1) * (shades - 1)) : 0}`,
    legend: { low: figure(low), high: figure(high) },
  };
}

function huesOf(predicate: string, values: readonly unknown[]): Palette {
  const keyOf = (value: unknown): string => valueText(value);
  const distinct = new Map(values.map((value) => [keyOf(value), value]));
  const order = given.get(predicate) ?? new Map<string, number>();
  given.set(predicate, order);
  if (order.size > rememberedMax) order.clear();
  for (const key of distinct.keys()) if (!order.has(key)) order.set(key, order.size);
  const classOf = (value: unknown): string =>
    value === false || value === null ? "hue-off" : `hue-${value === true ? 0 : (order.get(keyOf(value)) ?? 0) % hues}`;
  const listed = distinct.size > 5 ? [] : [...distinct.values()];
  return { classOf, legend: listed.map((value) => ({ text: valueText(value, 18), className: classOf(value) })) };
}
