import { draftView, outputView, telemetryView } from "../../../actors/cognet/records/views.ts";
import { complain, name, time } from "../../../streams/base/fields.ts";
import type { TailRequest } from "../../../actors/runtime/tail.ts";
import { z } from "../../../deps.ts";
import { defineOperation } from "../operation.ts";
import { orderInput, tailInput, tailOf, tailOutput } from "../tail.ts";
import { historyOutput, historyTailOf } from "./history_tail.ts";

const telemetryInput = z.strictObject({
  cognet: name.optional(),
  body: name.optional(),
  bodies: name.optional().meta({ description: "A glob." }),
  type: name.optional(),
  from: time.optional(),
  to: time.optional(),
  txAt: time.optional().meta({ description: "With `body`: only what it had led to by then." }),
  ...orderInput,
  ...tailInput,
}).check((field) => {
  if (field.value.txAt !== undefined && field.value.body === undefined) complain(field, "has a txAt without a body");
});

const outputsInput = telemetryInput.safeExtend({
  type: outputView.shape.type.optional(),
  withheld: z.boolean().default(false).meta({
    description: "Also list the commands that were kept from their bodies.",
  }),
});

export const listOutputs = defineOperation({
  method: "GET",
  path: "/v1/outputs",
  summary: "What cognets have told their bodies, in order for each body",
  action: "read the outputs",
  right: "read",
  reaches: "instances",
  input: outputsInput,
  output: z.object({ outputs: z.array(outputView), ...historyOutput }),
  list: { field: "outputs", columns: ["time", "body", "cognet", "type", "data", "withheld", "id"] },
  ...historyTailOf(
    "outputs",
    (cognets, partition, query: z.output<typeof outputsInput> & TailRequest) =>
      cognets.ask(partition, "outputs", query),
  ),
});

const draftsInput = z.strictObject({ body: name, cognet: name.optional(), ...tailInput });

export const listDrafts = defineOperation({
  method: "GET",
  path: "/v1/drafts",
  summary: "The pieces of the answers that chat services are writing for a body. They are kept for 30 s at most",
  action: "read the drafts",
  right: "read",
  reaches: "instances",
  input: draftsInput,
  output: z.object({ drafts: z.array(draftView), ...tailOutput }),
  list: { field: "drafts" },
  ...tailOf(
    "drafts",
    ({ body }: z.output<typeof draftsInput>) => body,
    ({ cognets }, partition, query) => cognets.ask(partition, "drafts", query),
  ),
});

export const listTelemetry = defineOperation({
  method: "GET",
  path: "/v1/telemetry",
  summary: "What cognets have emitted or logged",
  action: "read the telemetry",
  right: "read",
  reaches: "instances",
  input: telemetryInput,
  output: z.object({ telemetry: z.array(telemetryView), ...historyOutput }),
  list: { field: "telemetry" },
  ...historyTailOf(
    "telemetry",
    (cognets, partition, query: z.output<typeof telemetryInput> & TailRequest) =>
      cognets.ask(partition, "telemetry", query),
  ),
});
