import type { CognetMessage } from "../../../actors/cognet/records/messages.ts";
import { type ConflictView, conflictView, droppedView } from "../../../actors/cognet/records/views.ts";
import { compareKeys, mergePages } from "../../../actors/runtime/paging.ts";
import { askAll } from "../../../actors/runtime/partition.ts";
import type { TailRequest } from "../../../actors/runtime/tail.ts";
import { z } from "../../../deps.ts";
import { decodeCursor, encodeCursor } from "../../../streams/base/cursor.ts";
import { cursor, limit, name, text, time } from "../../../streams/base/fields.ts";
import { limits } from "../../../streams/base/limits.ts";
import { isRefusal } from "../../../streams/base/refusal.ts";
import { refuseOtherBodies } from "../access/permission.ts";
import { defineOperation } from "../operation.ts";
import { orderInput, tailInput } from "../tail.ts";
import { storeForBodies } from "./dispatch.ts";
import { historyOutput, historyTailOf } from "./history_tail.ts";

const bodies = name.optional().meta({ description: "A glob." });

export const reportFates = defineOperation({
  method: "POST",
  path: "/v1/commands/fates",
  summary: "Say what became of commands that a bridge has taken from the outputs",
  action: "report the commands' fates",
  right: "sense",
  reaches: "bodies",
  input: z.strictObject({
    fates: z.array(z.strictObject({
      id: name,
      cognet: name,
      body: name,
      fate: z.enum(["delivered", "too_old", "no_topic", "refused"]),
      reason: text.max(4_096).optional(),
    })).min(1).max(limits.requestItemsMax),
  }),
  output: z.object({ accepted: z.number() }),
  run: async ({ fates }, call) => {
    const { cognets, clock } = call.platform;
    const messages = fates.map((fate) => ({ op: "fate", ...fate, time: clock.nowMs() } satisfies CognetMessage));
    return refuseOtherBodies(call, "report the commands' fates", fates) ?? await storeForBodies(cognets, messages) ??
      { accepted: fates.length };
  },
});

const droppedInput = z.strictObject({
  cognet: name.optional(),
  body: name.optional(),
  bodies,
  from: time.optional(),
  to: time.optional(),
  ...orderInput,
  ...tailInput,
});

export const listDropped = defineOperation({
  method: "GET",
  path: "/v1/commands/dropped",
  summary: "The commands that never reached their bodies, and why, in the order in which they were dropped",
  action: "read the dropped commands",
  right: "read",
  reaches: "instances",
  input: droppedInput,
  output: z.object({ commands: z.array(droppedView), ...historyOutput }),
  list: { field: "commands", columns: ["droppedTime", "body", "cognet", "fate", "reason", "data", "time", "id"] },
  ...historyTailOf(
    "commands",
    (cognets, partition, query: z.output<typeof droppedInput> & TailRequest) =>
      cognets.ask(partition, "dropped", query),
  ),
});

export const listConflicts = defineOperation({
  method: "GET",
  path: "/v1/conflicts",
  summary: "The controls that several of a body's cognets command, in order of body",
  action: "list the conflicts",
  right: "read",
  reaches: "bodies",
  input: z.strictObject({ bodies, limit, cursor }),
  output: z.object({ conflicts: z.array(conflictView), cursor: z.string().nullable() }),
  list: { field: "conflicts" },
  run: async ({ bodies, limit, cursor }, { platform: { cognets }, limits: { bodies: within } }) => {
    const after = cursor === undefined ? undefined : decodeCursor(z.tuple([z.string(), z.string()]), cursor);
    if (isRefusal(after)) return after;
    const pages = await askAll(cognets, "conflicts", { bodies, within, after, limit });
    const keyOf = ({ body, control }: ConflictView): string[] => [body, control ?? ""];
    const { items, more } = mergePages(pages, (a, b) => compareKeys(keyOf(a), keyOf(b)), limit);
    const last = items.at(-1);
    return { conflicts: items, cursor: more && last ? encodeCursor(keyOf(last)) : null };
  },
});
