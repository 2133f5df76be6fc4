import { assertEquals } from "../assert.ts";
import { spawnNode } from "../support/command.ts";
import { rounded } from "./report.ts";
import { type RowName, rows } from "./rows.ts";
import type { Settings } from "./settings.ts";

/** One run of the benchmark: what is asked for, and what has been measured. */
export class Bench {
  readonly samples = new Map<RowName, number[]>();

  constructor(readonly settings: Settings) {}

  wants(...names: RowName[]) {
    return names.some((name) => this.settings.rows.has(name));
  }

  scaled(count: number) {
    return Math.ceil(count * this.settings.scale);
  }

  /** Adds samples to a row, unless nobody asked for it. */
  async sample(name: RowName, measure: () => number | Promise<number>, times = 1) {
    for (let i = 0; i < times && this.wants(name); i++) {
      const figure = await measure();
      this.samples.set(name, [...this.samples.get(name) ?? [], figure]);
      this.say(`${name}: ${rounded(figure)} ${rows[name].unit}`);
    }
  }

  /** For the rows whose set-up is too slow to be repeated with them. */
  repeat(name: RowName, measure: () => number | Promise<number>) {
    return this.sample(name, measure, this.settings.repeats);
  }

  say(news: string) {
    console.error(`${(performance.now() / 1000).toFixed(0).padStart(4)} s  ${news}`);
  }

  /** A node that is stopped in good order, so that a profiler can write its file. */
  async node(dataDir: string, flags: string[] = []) {
    const node = await spawnNode(dataDir, flags, { denoFlags: this.settings.denoFlag, startMsMax: 600_000 });
    const stop = async () => void await node.kill("SIGTERM");
    /** The sum of one of the node's own counts over its shards. */
    const total = async (gauge: string) => {
      const { shards } = await node.api.call("readCluster", {});
      return shards.reduce((sum, { gauges }) => sum + (gauges[gauge] ?? 0), 0);
    };
    const expect = async (counts: Record<string, number>) => {
      for (const [gauge, count] of Object.entries(counts)) assertEquals([gauge, await total(gauge)], [gauge, count]);
    };
    return { ...node, stop, total, expect, [Symbol.asyncDispose]: stop };
  }
}

export type BenchNode = Awaited<ReturnType<Bench["node"]>>;
