import type { EventView } from "../../../actors/ledger/views.ts";
import { href } from "./address.ts";
import type { Child } from "./dom.ts";
import { clip } from "./format.ts";
import { badge, factText, link, quiet, table, type Tone, when } from "./widgets.ts";

const tones: Partial<Record<EventView["kind"], Tone>> = { retract: "bad", forget: "bad", reinstate: "good" };

/** Ledger events, each with a link to its fact. */
export function eventTable(
  events: readonly EventView[],
  factHref = (id: string): string => href("fact", { id }),
): Child {
  return table(
    ["Recorded", "Event", "What", "True from?", "By?"],
    events.map((event) => {
      const write = "fact" in event ? event.fact : event;
      const id = "factId" in write ? write.factId : event.eventId;
      return [
        when(event.txTime),
        badge(event.kind, tones[event.kind]),
        link(factHref(id), gistOf(event)),
        "validFrom" in write && [when(write.validFrom), write.validTo && [" to ", when(write.validTo)]],
        [quiet(write.actor), write.trust === "claimed" && badge("claimed")],
      ];
    }),
  );
}

function gistOf(event: EventView): string {
  if (event.kind === "note") return `${event.change} ${event.name}`;
  if (event.kind === "end") return "no longer true";
  return "fact" in event ? factText(event.fact, 120) : clip(event.reason || "no reason given", 120);
}
