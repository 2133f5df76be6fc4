import { retractFields } from "../../../actors/ledger/requests.ts";
import { z } from "../../../deps.ts";
import { defineTool } from "../tool.ts";

export const memoryRetract = defineTool({
  title: "Undo a fact",
  description: "Undo a fact that should never have been believed. Whatever it replaced is believed again.",
  action: "retract the fact",
  effect: "removes",
  input: z.strictObject({
    factId: retractFields.shape.factId.describe("The fact that is wrong."),
    reason: retractFields.shape.reason.describe("Why it is wrong. This is kept."),
  }),
  rest: "All of it was done.",
  run: (request, { api }) => api.call("retractFact", request),
});
