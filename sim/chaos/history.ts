import type { Api, InputOf, ItemOf } from "../../gateway/client/api.ts";

/** Something sent once, or until it was acknowledged. One that never was may have been stored or not. */
export interface Sent {
  key: string;
  n: number;
  acknowledged: boolean;
}

/** What the clients did and saw while the faults went on. */
export class History {
  /** Facts, by subject, whose value is `n`. */
  readonly writes: Sent[] = [];
  /** Plain stimuli, by body, whose value is `n`. */
  readonly stimuli: Sent[] = [];
  /** How many rows of its recording each of the tally's bodies was fed. */
  readonly rows = new Map<string, number>();
  readonly answers: { query: InputOf<"factsAsOf">; facts: string }[] = [];
  readonly outputs: ItemOf<"listOutputs">[] = [];
  reads = 0;
  readonly violations: string[] = [];
}

const startMs = Date.UTC(2026, 0, 1);

/** The valid or sensed time of a client's `n`th write or reading. */
export function timeOf(n: number): number {
  return startMs + n * 1_000;
}

export function rowsOf(body: string, from: number, to: number): NonNullable<InputOf<"publishRows">["rows"]> {
  return Array.from({ length: to - from }, (_, i) => from + i)
    .map((row) => ({ row, stimuli: [{ body, channel: "/n", time: timeOf(row), values: [(row * 7_919) % 1_009] }] }));
}

/** Deploys the tally, and declares the bodies that it runs on. */
export async function prepareTally(api: Api, build: InputOf<"deployCognet">, bodies: Iterable<string>): Promise<void> {
  await api.call("deployCognet", { ...build, bodies: "tally-*" });
  const declared = Array.from(bodies, (id) => ({ id, clock: "recorded" as const, senses: [{ channel: "/n" }] }));
  await api.call("publishRows", { key: "chaos", bodies: declared, wait: true });
}
