/** The requests that the benchmarks send, and how they report. */
import type { Request } from "./load.ts";

export const subjects = 1_000;
export const batchSize = 1_000;

export const fact = (n: number) => ({ subject: `subject-${n % subjects}`, predicate: "reading", value: n });

export const oneWrite = (n: number): Request => ({ path: "/v1/facts/set", body: JSON.stringify(fact(n)) });

export const batchOfWrites = (n: number): Request => ({
  path: "/v1/facts/batch",
  body: JSON.stringify(Array.from({ length: batchSize }, (_, i) => ({ op: "set", ...fact(n * batchSize + i) }))),
});

export function report(work: string, figure: number, unit: string) {
  const digits = figure < 100 ? 2 : 0;
  console.log(
    `${work.padEnd(72)}${
      figure.toLocaleString("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits }).padStart(10)
    } ${unit}`,
  );
}

export function bytesUnder(path: string): number {
  const info = Deno.statSync(path);
  return info.isFile
    ? info.size
    : [...Deno.readDirSync(path)].reduce((sum, { name }) => sum + bytesUnder(`${path}/${name}`), 0);
}
