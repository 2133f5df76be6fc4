/** Destroys values: first in the ledger's answers, then in the ticks that wrote or read them, and then on the disks. */

import { isArtifact } from "../../actors/cognet/deploy/artifact.ts";
import type { InstanceId } from "../../actors/cognet/record.ts";
import type { Command } from "../../actors/ledger/command.ts";
import type { Stint } from "../../actors/ledger/provenance/queries.ts";
import { readerOfKey } from "../../actors/ledger/provenance/tables.ts";
import type { Trace } from "../../actors/ledger/provenance/trace.ts";
import { Tracer } from "../../actors/ledger/provenance/tracer.ts";
import { partitionOf, partitionsFor } from "../../actors/runtime/partition.ts";
import { byteLength } from "../../streams/format.ts";
import { limits } from "../../streams/limits.ts";
import type { Platform } from "../platform.ts";
import type { Job } from "./jobs.ts";
import { catchUp, commandId, sendEach, tracesOf } from "./steps.ts";

type ErasureJob = Extract<Job, { is: "erasure" }>;

/** The ids of all that the target names, whether this run has erased it or an earlier one. */
export interface Erased {
  facts: string[];
  notes: string[];
}

const instancesPerQuestionMax = 100;

export async function runErasure(job: ErasureJob, platform: Platform): Promise<Erased> {
  const { reader, cognets } = platform;
  const erased: Erased = { facts: [], notes: [] };
  const touched = { ledger: new Set<number>(), cognet: new Set<number>() };
  let { target } = job;
  const body = "body" in target ? target.body : undefined;
  if (body !== undefined) {
    await eraseBody(body, platform);
    touched.cognet.add(partitionOf(body, cognets));
    // Its cognets went on writing until it was cut off.
    target = { ...target, txTo: await catchUp(platform) + 1 };
  }

  for await (const traces of tracesOf(target, platform)) {
    if (traces.length === 0) continue;
    await forgetInLedger(traces, job, platform);
    // A tick in progress may have read them. From here on none can.
    await catchUp(platform);
    for (const partition of await eraseFromTicks(traces, platform)) touched.cognet.add(partition);
    for (const { id, is, subject } of traces) {
      erased[is === "note" ? "notes" : "facts"].push(id);
      touched.ledger.add(partitionOf(subject, reader.shards));
    }
  }

  await Promise.all([
    ...[...touched.ledger].map((partition) => reader.shards.scrub(partition, { inbox: true })),
    ...[...touched.cognet].map((partition) =>
      cognets.scrub(partition, { inbox: body !== undefined && partition === partitionOf(body, cognets) })
    ),
  ]);
  platform.dropIdleIndexes();
  return erased;
}

async function forgetInLedger(traces: Trace[], job: ErasureJob, platform: Platform): Promise<void> {
  const { reason, origin } = job;
  const commands = traces.filter(({ forgotten }) => !forgotten).map(({ id: factId, subject }) => {
    const command: Command = { op: "forget", id: commandId(job, factId), subject, factId, reason, origin };
    return { factId, command };
  });
  const declined = (await sendEach(platform, commands)).find(({ refusal }) => refusal.refused !== "fact_forgotten");
  // Nothing may be signed for that is still there.
  if (declined) throw new Error(declined.refusal.message);
}

/** Gives the partitions that it has asked. */
async function eraseFromTicks(traces: Trace[], { reader, cognets }: Platform): Promise<Set<number>> {
  const tracer = new Tracer(reader);
  const echoes = await tracer.traces(await tracer.echoes(traces.map(({ id }) => id)));
  const asked = new Set<number>();
  for (const group of inRecords([...traces, ...echoes])) {
    const ids = group.map(({ id }) => id);
    // Only an instance's first read of a fact is sure to be on record, so all its later ticks are searched.
    const stints = [
      ...group.flatMap(({ author }): Stint[] => author ? [{ ...author, from: author.step, to: author.step }] : []),
      ...(await tracer.sightings(ids)).map(({ reader, step }) => ({ reader, from: step, to: Number.MAX_SAFE_INTEGER })),
    ];
    for (const [partition, all] of Map.groupBy(ticksOf(stints), ({ body }) => partitionOf(body, cognets))) {
      asked.add(partition);
      while (all.length > 0) {
        await cognets.ask(partition, "eraseFacts", { ids, ticks: all.splice(0, instancesPerQuestionMax) });
      }
    }
  }
  return asked;
}

/** For each instance, one range of ticks that covers all its stints. */
function ticksOf(stints: Stint[]): (InstanceId & { from: number; to: number })[] {
  return [...Map.groupBy(stints, ({ reader }) => reader)].flatMap(([key, own]) => {
    const reader = readerOfKey(key);
    const from = own.reduce((least, { from }) => Math.min(least, from), Infinity);
    const to = own.reduce((most, { to }) => Math.max(most, to), 0);
    return "cognet" in reader ? [{ ...reader, from, to }] : [];
  });
}

/** In groups whose ids leave room for the rest of a question, and of a journal's entry. */
function* inRecords(traces: Trace[]): Generator<Trace[]> {
  let [group, bytes]: [Trace[], number] = [[], 0];
  for (const trace of traces) {
    group.push(trace);
    if ((bytes += byteLength(JSON.stringify(trace.id))) < limits.recordBytesMax / 3) continue;
    yield group;
    [group, bytes] = [[], 0];
  }
  if (group.length > 0) yield group;
}

async function eraseBody(body: string, { cognets, blobs }: Platform): Promise<void> {
  const partition = partitionOf(body, cognets);
  // Behind all that has been accepted for it so far.
  const past = await cognets.ask(partition, "forgetBody", body, await cognets.send(partition, []));
  if (!past) return;
  // The blobs go before the records that name them, or a crash would leave nothing to find them by.
  for (let after = "";;) {
    const hashes = await cognets.ask(partition, "blobsOf", { ...past, after });
    if (hashes.length === 0) break;
    const inUse = await Promise.all(
      partitionsFor(undefined, cognets).map((each) => cognets.ask(each, "blobsInUse", { ...past, hashes })),
    );
    const kept = new Set(inUse.flat());
    // A stimulus can be made to name a cognet's code.
    for (const hash of hashes) if (!kept.has(hash)) await blobs.erase(hash, isArtifact);
    after = hashes.at(-1) ?? after;
  }
  await cognets.ask(partition, "erasePast", past);
}
