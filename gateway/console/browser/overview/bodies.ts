import { href, type Place } from "../address.ts";
import { call } from "../api.ts";
import { lastHeard, presenceBadge, silentAfterMs } from "../body/status.ts";
import { clip, globOf } from "../format.ts";
import { parkedCountedMax } from "../parked.ts";
import { badge, choice, empty, filterField, link, live, Pager, panel, quiet, table } from "../widgets.ts";

const pageItems = 12;

export function bodiesPanel(place: Place): HTMLElement {
  const pager = new Pager(() => list.refresh());
  const list = live(place.signal, 2_000, async () => {
    const [glob, isSilent] = [globOf(place.get("find") ?? ""), place.get("show") === "silent"];
    const query = { bodies: glob, silentSince: isSilent ? Date.now() - silentAfterMs : undefined, limit: pageItems };
    const { bodies, cursor } = await call("listBodies", { ...query, cursor: pager.cursor }, place.signal);
    // Those beyond one page, or beyond the token's reach, go unmarked. The list of parked ticks says so.
    const failed = await call("listParked", { limit: parkedCountedMax }, place.signal).catch(() => null);
    const troubled = new Set(failed?.parked.map(({ body }) => body));
    const rows = bodies.map((body) => [
      [link(href("body", { body: body.id }), body.id), troubled.has(body.id) && badge("parked ticks", "bad")],
      lastHeard(body),
      presenceBadge(body),
      quiet(clip(body.senses.map(({ channel }) => channel).join(" "), 48)),
      quiet(clip(body.cognets.join(", "), 48) || "none"),
    ]);
    return [
      rows.length > 0 ? table(["Body", "Last heard", "Presence", "Senses?", "Cognets?"], rows) : nobody(glob, isSilent),
      pager.buttons(cursor),
    ];
  });
  place.watch(() => pager.reset());
  const tools = [
    choice(place, "show", "Show", { "": "All", "silent": "Silent" }),
    filterField(place, "find", "Find a body"),
  ];
  return panel("Bodies", tools, list.element);
}

function nobody(glob: string | undefined, isSilent: boolean): HTMLElement {
  if (glob) return empty("No body matches", "Case matters. * stands for any run of characters, and ? for one.");
  if (isSilent) return empty("No body is silent", "All have sent something in the last five minutes.");
  return empty(
    "No bodies yet",
    "A body appears with its first stimulus. To simulate a few rooms:",
    "ganglion sim building",
  );
}
