import { assert, assertEquals } from "../assert.ts";
import type { BenchNode } from "./bench.ts";
import type { Request } from "./load.ts";

export const subjects = 1_000;
export const batchSize = 1_000;

/** Long enough ago for every reading's valid time to be in the past. */
export const epochMs = Date.UTC(2020, 0, 1);

export const randomBelow = (count: number) => Math.floor(Math.random() * count);

export const reading = (n: number) => ({
  subject: `subject-${n % subjects}`,
  predicate: "reading",
  value: n,
  validFrom: epochMs + n,
});

/** A batch answers 200 even when it refuses its items. */
export const batchOf = (writes: object[]): Request => ({
  path: "/v1/facts/batch",
  body: JSON.stringify(writes),
  check: (answer) => assert(!answer.includes('"code":'), "A write in a batch was refused"),
});

/** A query whose answer must hold just these values. */
export const queryFor = (values: unknown[], query: string): Request => ({
  path: `/v1/facts?${query}`,
  check: (answer) => {
    const facts: { value: unknown }[] = JSON.parse(answer.toString()).facts;
    assertEquals([query, facts.map(({ value }) => value)], [query, values]);
  },
});

/** Numbered readings of 1,000 subjects in turn, as requests. It knows what a store that took them all must answer. */
export class Readings {
  count = 0;

  one = (): Request => ({ path: "/v1/facts/set", body: JSON.stringify(reading(this.count++)) });

  batch = () => batchOf(Array.from({ length: batchSize }, () => ({ op: "set", ...reading(this.count++) })));

  /** Asks for one of the first `known` readings, at its own time. */
  query = (known = this.count) => {
    const { subject, value, validFrom } = reading(randomBelow(known));
    return queryFor([value], `subject=${subject}&predicate=reading&validAt=${validFrom}`);
  };

  /** Reads back every subject's last reading, which takes every shard. */
  async checkLatest({ api }: BenchNode) {
    const facts = await api.all("factsAsOf", { predicate: "reading" });
    const first = Math.max(0, this.count - subjects);
    assertEquals(
      facts.map(({ value }) => Number(value)).sort((a, b) => a - b),
      Array.from({ length: this.count - first }, (_, i) => first + i),
    );
  }

  /** Reads back one subject's whole history too. */
  async check(node: BenchNode) {
    await this.checkLatest(node);
    const history = await node.api.all("timeline", { subject: "subject-0", predicate: "reading" });
    assertEquals(history.length, Math.ceil(this.count / subjects));
  }
}
