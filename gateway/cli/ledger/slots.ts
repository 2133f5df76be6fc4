import type { Slot } from "../../../actors/ledger/queries/slots.ts";
import { formatSeconds } from "../../../streams/base/time.ts";
import type { Command } from "../../../deps.ts";
import { limits } from "../../../streams/base/limits.ts";
import type { Api, InputOf } from "../../client/api.ts";
import { apiOf, clientCommand, either, type FlagsFor, type Given } from "../options.ts";
import { print, printError, printJson, printTable } from "../terminal.ts";
import { count, safeJson } from "../../../streams/base/text.ts";
import { instant, integer } from "../values.ts";
import { writingTo } from "./destination.ts";

type ViewFlags = FlagsFor<"stateChain">;
type SlotsFlags = ViewFlags & { status?: boolean; includeRetired?: boolean };
type AtlasFlags = ViewFlags & { actGap: number; worldbookJson?: boolean; out?: string };
type SlotQuery = InputOf<"stateChain">;

export function addSlotViews(program: Command): void {
  viewCommand(program, "slots [subject] [slot]", "show each slot's current value, with its history")
    .option("--slot <slot>", "the same as the second argument")
    .option("--status", "only count the subjects, slots and events")
    .option("--include-retired", "also slots that have no value now")
    .option("--no-history", "leave out each slot's events")
    .action(async (subject: Given, slot: Given, flags: SlotsFlags) => {
      const query = { ...queryOf(flags, subject), slot: either("slot", flags.slot, slot) };
      await (flags.status ? showStatus : showSlots)(await apiOf(flags), query, flags);
    });

  viewCommand(program, "atlas [subject]", "write a Markdown worldbook of every subject's slots")
    .option("--worldbook-json", "write entries of {subject, keys, content} instead, as --json does")
    .option("--act-gap <n>", "a gap in seq of more than this starts a new act", integer(0), 50)
    .option("--out <file>", "write to this file, in place of standard output")
    .action(async (subject: Given, flags: AtlasFlags) => {
      const api = await apiOf(flags);
      const { atlasOf, worldbookEntry } = await import("../../formats/ledger/atlas.ts");
      const slots = api.items("stateChain", { ...queryOf(flags, subject), include_retired: true });
      await writingTo(flags.out, async (write) => {
        if (flags.worldbookJson || flags.json) write(`${safeJson(await Array.fromAsync(slots, worldbookEntry))}\n`);
        else for await (const text of atlasOf(slots, flags.actGap)) write(text);
      });
    });
}

function viewCommand(program: Command, usage: string, description: string): Command {
  return clientCommand(program, usage, description)
    .option("--subject <subject>", "the same as the first argument")
    .option("--space <space>", "only this space")
    .option("--valid-at <time>", "the values that were true at this time (default: --tx-at, or else now)", instant)
    .option("--tx-at <time>", "as known at this time (default: now)", instant);
}

function queryOf({ subject, space, validAt, txAt }: ViewFlags, subjectArgument?: string): SlotQuery {
  return { subject: either("subject", subject, subjectArgument), space, validAt, txAt, limit: limits.pageItemsMax };
}

async function showStatus(api: Api, query: SlotQuery, { json }: SlotsFlags): Promise<void> {
  const status = { subjects: 0, slots: 0, active: 0, retired: 0, events: 0 };
  let last: Given;
  for await (const slot of api.items("stateChain", { ...query, include_retired: true, history: false })) {
    if (slot.subject !== last) status.subjects++;
    last = slot.subject;
    status.slots++;
    status[slot.state]++;
    status.events += slot.event_count;
  }
  if (json) return printJson(status);
  const slots = `${count(status.slots, "slot")} (${status.active} active, ${status.retired} retired)`;
  print(`${count(status.subjects, "subject")}, ${slots}, ${count(status.events, "event")}.`);
}

async function showSlots(api: Api, query: SlotQuery, { includeRetired, history, json }: SlotsFlags): Promise<void> {
  const items = await api.all("stateChain", { ...query, include_retired: includeRetired, history });
  if (json) return printJson({ count: items.length, kept: items.length, truncated: false, items });
  if (items.length === 0) return printError(includeRetired ? "No slots." : "No active slots.");
  printTable(["SUBJECT", "SLOT", "STATE", "SINCE", "SEQ", "VALUE"], items.flatMap(rowsOf));
}

/** The slot, and beneath it a row for each event. */
function rowsOf(slot: Slot): string[][] {
  const isActive = slot.state === "active";
  const [t, seq] = isActive ? [slot.t_from, slot.seq_from] : [slot.t_to, slot.seq_to];
  const name = slot.space === "default" ? slot.slot : `${slot.slot} (${slot.space})`;
  const since = t === null ? "-" : formatSeconds(t);
  return [
    [slot.subject, name, slot.state, since, String(seq ?? "-"), isActive ? safeJson(slot.value) : "-"],
    ...(slot.history ?? []).map((row) => {
      const change = `${row.old === null ? "" : `${safeJson(row.old)} `}-> ${safeJson(row.new)}`;
      return ["", "", `  ${row.kind ?? "event"}`, formatSeconds(row.t), String(row.seq ?? "-"), change];
    }),
  ];
}
