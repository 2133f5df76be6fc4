import { href, type Place } from "../address.ts";
import { call } from "../api.ts";
import { topicText } from "../charts/lanes.ts";
import type { Child } from "../dom.ts";
import { clip, globOf } from "../format.ts";
import { reader } from "../identity.ts";
import { empty, filterField, heading, link, live, Pager, panel, quiet, table } from "../widgets.ts";

export function subjectsView(place: Place): Child {
  const pager = new Pager(() => list.refresh());
  const list = live(place.signal, 5_000, async () => {
    const query = { subjects: globOf(place.get("find") ?? ""), cursor: pager.cursor, limit: 50 };
    const { subjects, cursor } = await call("listSubjects", query, place.signal);
    if (subjects.length === 0) {
      return query.subjects
        ? empty("No subject matches", "Case matters. * stands for any run of characters, and ? for one.")
        : empty(
          reader.identity?.spaces || reader.identity?.bodies
            ? "No subject is within your token's limits"
            : "The ledger is empty",
          "A subject exists once something is written about it.",
          "ganglion set alice city Oslo",
        );
    }
    const rows = subjects.map(({ subject, predicates }) => [
      link(href("subject", { subject }), subject),
      quiet(clip(predicates.map(topicText).join(", "), 160) || "only notes"),
    ]);
    return [table(["Subject", "Predicates"], rows), pager.buttons(cursor)];
  });
  place.watch(() => pager.reset());
  return [
    heading("", "Subjects"),
    panel("What facts are about", filterField(place, "find", "Find a subject"), list.element),
  ];
}
