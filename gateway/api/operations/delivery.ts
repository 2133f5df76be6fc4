/** How stimuli get to their bodies: through the inboxes, or for a run in lockstep through its conductor. */

import { conductorPartition } from "../../../actors/cognet/lockstep/protocol.ts";
import type { CognetMessage, SenseMessage } from "../../../actors/cognet/records/messages.ts";
import { blobsIn } from "../../../actors/cognet/records/session_log.ts";
import { z } from "../../../deps.ts";
import { isRefusal, type Refusal, refuse } from "../../../streams/base/refusal.ts";
import type { Call } from "../operation.ts";
import { emptyRepeats, pushBackAny, requestMark, settleOnBodies, storeForBodies, tellBodies } from "./dispatch.ts";

export const deliveryInput = {
  wait: z.boolean().default(false).meta({
    description: "Also wait for these bodies' ticks, and for their ledger writes. A run in lockstep always does.",
  }),
  timeout: z.int().min(0).max(2 ** 31 - 1).optional().meta({
    description: "Milliseconds after which `wait` gives up. The stimuli stay stored, and `settled` is false.",
  }),
  despiteLag: z.boolean().default(false).meta({
    description: "Also for a body whose cognet is too far behind. For a source that can't hold back one body alone.",
  }),
  lockstep: z.boolean().optional().meta({
    description:
      "Whether the recorded bodies go in lockstep. Unless given, they do if a cognet reads, watches, sends or listens for refusals.",
  }),
};

type Delivery = z.output<z.ZodObject<typeof deliveryInput>>;

export const acceptance = z.object({
  accepted: z.number(),
  settled: z.boolean().optional().meta({ description: "With `timeout`: whether all that was waited for is done." }),
  lockstep: z.literal(true).optional().meta({ description: "To a request that declares bodies: their run needs it." }),
  warnings: z.array(z.string()).optional().meta({ description: "What was guessed, or is hardly what was meant." }),
});

/** `blobs` are those that came with the stimuli, by hash. */
interface Publication {
  declarations?: (CognetMessage & { body: string })[];
  sensed: SenseMessage[];
  blobs?: ReadonlyMap<string, Uint8Array>;
}

export async function deliver(
  { platform, requestId, firstMadeAt, actor, tokenId }: Call,
  { declarations = [], sensed, blobs }: Publication,
  { wait, timeout, despiteLag, lockstep, isRecording }: Delivery & { isRecording?: boolean },
): Promise<z.output<typeof acceptance> | Refusal> {
  if (timeout !== undefined && !wait) return refuse("malformed", "Cannot publish the stimuli: timeout needs wait=true");
  const { cognets, lagGuard, runFinder } = platform;
  const behind = despiteLag ? null : await lagGuard.refuse(sensed);
  if (behind) return behind;
  if (tokenId !== undefined) { for (const message of sensed) message.actor = actor; }
  const accepted = sensed.reduce((count, { stimuli }) => count + stimuli.length, 0);
  if (firstMadeAt !== undefined) await emptyRepeats(cognets, sensed, firstMadeAt);
  const named = new Set(blobs?.size ? sensed.flatMap(({ stimuli }) => blobsIn(stimuli)) : []);
  for (const [hash, bytes] of blobs ?? []) if (named.has(hash)) await platform.blobs.put(bytes);
  // A body must know that it is recorded before it is asked.
  const mayRun = lockstep !== false && declarations.some((each) => each.op === "declare" && each.clock === "recorded");
  const undeclared = mayRun ? pushBackAny(cognets) ?? await tellBodies(cognets, declarations) : null;
  if (undeclared) return undeclared;
  const messages = [...declarations, ...sensed];
  const bodies = (mayRun ? messages : sensed).map(({ body }) => body);
  const patient = isRecording || (wait && timeout === undefined);
  const { members, isUnsure } = await runFinder.runAmong(lockstep === false ? [] : bodies, {
    forced: lockstep,
    patient,
  });
  if (isUnsure) { for (const message of sensed) message.mayBeOutOfStep = true; }
  const { inStep = [], others = [] } = Object.groupBy(sensed, ({ body }) => members.has(body) ? "inStep" : "others");
  const rest = mayRun && !wait ? others : [...declarations, ...others];
  const delivered = members.size > 0 && pushBackAny(cognets) ||
    await (wait ? settleOnBodies(cognets, rest, { timeoutMs: timeout }) : storeForBodies(cognets, rest));
  if (isRefusal(delivered)) return delivered;
  if (inStep.length > 0 || (members.size > 0 && wait)) {
    const rows = inStep.map((each, row) => ({
      ...each,
      mark: each.mark ?? requestMark(requestId, row, each.receivedMs),
    }));
    await cognets.ask(conductorPartition, "conduct", rows);
  }
  return {
    accepted,
    settled: timeout === undefined ? undefined : delivered === true,
    lockstep: (mayRun && members.size > 0) || undefined,
  };
}
