import { outputView } from "../../../actors/cognet/views.ts";
import { decodeCursor, encodeCursor } from "../../../actors/cursor.ts";
import { cursor, limit, name } from "../../../actors/fields.ts";
import { unknownFact } from "../../../actors/ledger/decide.ts";
import { isWrite } from "../../../actors/ledger/entry.ts";
import { blastOf, type Reached } from "../../../actors/ledger/provenance/blast.ts";
import { Tracer } from "../../../actors/ledger/provenance/tracer.ts";
import {
  link,
  linked,
  linkedFactView,
  linkedNoteView,
  receiptView,
  showLinkedFact,
  showNoteRef,
} from "../../../actors/ledger/provenance/views.ts";
import { isRefusal, quote } from "../../../actors/refusal.ts";
import { formatTime } from "../../../actors/time.ts";
import { z } from "../../../deps.ts";
import { falloutOf } from "../../governance/fallout.ts";
import { receiptFor } from "../../governance/sight.ts";
import { catchUp } from "../../governance/steps.ts";
import { defineOperation } from "../../operation.ts";
import { consumed, idsInFacts } from "../ledger/session.ts";

export const instancesView = z.array(z.object({ cognet: z.string(), body: z.string() }))
  .meta({ description: "Those that wrote or read any of it, and may still hold it in their world or store." });

const count = z.number();

export const blastRadius = defineOperation({
  method: "GET",
  path: "/v1/facts/:factId/blast-radius",
  summary: "All that followed from a fact or a note's revision, or may have. It errs towards too much",
  action: "follow the fact",
  right: "read",
  reaches: "ledger",
  input: z.strictObject({
    factId: name,
    limit: limit.meta({ description: "For each list that has a total." }),
    cursor,
  }),
  output: z.object({
    txAt: z.iso.datetime(),
    receipts: z.array(receiptView.extend({ link })),
    facts: z.array(linkedFactView),
    notes: z.array(linkedNoteView),
    outputs: z.array(outputView.extend({ ...linked, receiptId: z.string() })),
    outputsGone: z.boolean().meta({ description: "Ticks that may have had more were trimmed or forgotten." }),
    instances: instancesView,
    sessions: z.array(z.object({ actor: z.string(), session: z.string() })).meta({
      description: "The callers' sessions that did the same.",
    }),
    totals: z.object({ receipts: count, facts: count, notes: count, outputs: count }),
    cursor: z.string().nullable(),
  }),
  run: async ({ factId, limit, cursor }, call) => {
    const { reader } = call.platform;
    const resumed = cursor === undefined ? null : decodeCursor(z.tuple([z.int(), z.int().min(0)]), cursor);
    if (isRefusal(resumed)) return resumed;
    const [txAt, offset] = resumed ?? [await catchUp(call.platform), 0];
    const tracer = new Tracer(reader);
    const root = await tracer.find(factId);
    if (!root) return unknownFact(`Cannot follow ${quote(factId)}`);
    const blast = await blastOf(tracer, [root], { furthest: "possible", txAt });
    if (isRefusal(blast)) return blast;

    const isVisible = (id: string): boolean => reader.sees(blast.reached.get(id)?.trace ?? root);
    const visible = [...blast.reached.values()].filter(({ trace }) => reader.sees(trace));
    const lists = {
      receipts: [...Map.groupBy(visible, ({ trace }) => trace.receiptId).values()].flatMap((same) => same.slice(0, 1)),
      facts: visible.filter(({ trace }) => trace.is === "fact"),
      notes: visible.filter(({ trace }) => trace.is === "note"),
    };
    const { outputs, ...fallout } = await falloutOf([root], blast, call);
    const page = <Item>(items: Item[]): Item[] => items.slice(offset, offset + limit);
    const recorded = await reader.recorded(Object.values(lists).flatMap(page).map(({ trace }) => trace.id));
    const pageOf = (list: Reached[]): (Omit<Reached, "trace"> & NonNullable<ReturnType<typeof recorded.get>>)[] =>
      page(list).flatMap(({ trace, link, from }) => {
        const found = recorded.get(trace.id);
        return found ? [{ ...found, link, from: from.filter(isVisible) }] : [];
      });
    const { receipts, facts, notes } = lists;
    const totals = { receipts: receipts.length, facts: facts.length, notes: notes.length, outputs: outputs.length };
    const answer = {
      txAt: formatTime(txAt),
      receipts: pageOf(receipts).map(({ event, link }) => ({ ...receiptFor(event, call), link })),
      facts: pageOf(facts).flatMap(({ event, retracted, link, from }) =>
        isWrite(event) ? showLinkedFact(event, retracted, { link, from }) : []
      ),
      notes: pageOf(notes).flatMap(({ event, link, from }) =>
        event.kind === "note" ? { ...showNoteRef(event), link, from } : []
      ),
      outputs: page(outputs).map((output) => ({ ...output, from: output.from.filter(isVisible) })),
      ...fallout,
      totals,
      cursor: Math.max(...Object.values(totals)) > offset + limit ? encodeCursor([txAt, offset + limit]) : null,
    };
    return await consumed(call, answer, idsInFacts);
  },
});
