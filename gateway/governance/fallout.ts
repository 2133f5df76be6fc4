/** Where a blast reaches beyond the ledger: what was told to bodies, and who may still hold the poison. */

import type { InstanceId } from "../../actors/cognet/record.ts";
import type { OutputView } from "../../actors/cognet/views.ts";
import type { Blast, Reached } from "../../actors/ledger/provenance/blast.ts";
import { readerOfKey } from "../../actors/ledger/provenance/tables.ts";
import type { Trace } from "../../actors/ledger/provenance/trace.ts";
import { partitionOf } from "../../actors/runtime/partition.ts";
import { isLimited } from "../auth/caller.ts";
import type { Call } from "../operation.ts";
import { seesInstancesOn } from "./sight.ts";

export interface Fallout {
  outputs: (OutputView & Pick<Reached, "link" | "from"> & { receiptId: string })[];
  /** Some ticks that may have had outputs were trimmed or forgotten. */
  outputsGone: boolean;
  instances: InstanceId[];
  sessions: { actor: string; session: string }[];
}

const instancesAtOnceMax = 16;

/** As far as the caller may know of it. */
export async function falloutOf(roots: readonly Trace[], blast: Blast, call: Call): Promise<Fallout> {
  const events = [...blast.reached.values()];
  const byAuthor = Map.groupBy(events, ({ trace }) => trace.author?.reader);
  const keys = new Set([...blast.holders.keys(), ...byAuthor.keys(), ...roots.map(({ author }) => author?.reader)]);
  const readers = [...keys].filter((key) => key !== undefined).sort().map((key) => ({ key, reader: readerOfKey(key) }));
  const instances = readers.flatMap(({ key, reader }) =>
    "cognet" in reader && seesInstancesOn(reader.body, call) ? [{ key, id: reader }] : []
  );
  const rootIds = new Set(roots.map(({ id }) => id));

  const outputsOf = async (
    { key, id }: typeof instances[number],
  ): Promise<Pick<Fallout, "outputs" | "outputsGone">> => {
    const first = blast.holders.get(key);
    const written = Map.groupBy(byAuthor.get(key) ?? [], ({ trace }) => trace.author?.step ?? 0);
    const from = written.keys().reduce((a, b) => Math.min(a, b), first?.step ?? Infinity);
    if (from === Infinity) return { outputs: [], outputsGone: false };
    const { cognets } = call.platform;
    const { utterances, gone } = await cognets.ask(partitionOf(id.body, cognets), "utterances", { ...id, from });
    const outputs = utterances.flatMap(({ tick, read, receiptId, outputs }) => {
      const writes = written.get(tick) ?? [];
      const poison = read.filter((id) => rootIds.has(id) || blast.reached.has(id));
      const earlier = first && first.step <= tick ? [first.id] : [];
      const from = [poison, writes.flatMap(({ from }) => from), earlier].find((ids) => ids.length > 0);
      const isDeclared = poison.some((id) => blast.reached.get(id)?.link !== "possible") ||
        writes.some(({ link }) => link === "declared");
      const link = isDeclared ? "declared" as const : "possible" as const;
      return from ? outputs.map((output) => ({ ...output, link, from: [...new Set(from)], receiptId })) : [];
    });
    return { outputs, outputsGone: gone };
  };

  const parts: Awaited<ReturnType<typeof outputsOf>>[] = [];
  for (let i = 0; i < instances.length; i += instancesAtOnceMax) {
    parts.push(...await Promise.all(instances.slice(i, i + instancesAtOnceMax).map(outputsOf)));
  }
  return {
    outputs: parts.flatMap(({ outputs }) => outputs),
    outputsGone: parts.some(({ outputsGone }) => outputsGone),
    instances: instances.map(({ id }) => id),
    sessions: readers.flatMap(({ reader }) =>
      "actor" in reader && (!isLimited(call) || reader.actor === call.actor) ? [reader] : []
    ),
  };
}
