/** Putting the past right: what is out of date, and every correction and recomputation with the way to undo it. */

import { href, type Place, timesOf } from "../address.ts";
import { call, type OutputOf } from "../api.ts";
import { outcomeLine, propose } from "../dialog.ts";
import { type Child, h } from "../dom.ts";
import { count } from "../format.ts";
import { mayChangeThePast } from "../identity.ts";
import { badge, button, empty, heading, link, live, pagedList, panel, quiet, table, when } from "../widgets.ts";
import { beforeAndAfter, beliefTable, type Changed, countsText, openRecomputation } from "./recompute.ts";

type Correction = OutputOf<"listCorrections">["corrections"][number];
type Recomputation = OutputOf<"listRecomputations">["recomputations"][number];
type Undo = (title: string, act: (reason: string) => Promise<string>) => Child;

const limit = 10;

/** Only a rehearsal says which beliefs differ, so that is known of the last recomputation that this tab has made. */
let made: Changed | undefined;

export function correctionsView(place: Place): Child {
  const { signal } = place;
  const outcome = outcomeLine(() => [outdated, corrections, recomputations].forEach(({ refresh }) => refresh()));
  const undo: Undo = (title, act) =>
    mayChangeThePast() &&
    button("Undo…", () => propose({ verb: "Undo", title, signal, isDangerous: true, act, onDone: outcome.onDone }));
  const recompute = (): void =>
    openRecomputation(place, (text, changed) => {
      made = changed;
      outcome.onDone(text);
    });

  const outdated = live(signal, 3_000, async () => {
    const { outdated } = await call("listOutdated", {}, signal);
    const rows = outdated.map(({ cognet, bodies, examples, since, corrections, late }) => [
      link(href("cognet", { name: cognet }), cognet),
      `${examples.join(", ")}${bodies > examples.length ? ` and ${count(bodies - examples.length, "other")}` : ""}`,
      when(since),
      [corrections.length > 0 && count(corrections.length, "correction"), late && "late readings"].filter(Boolean).join(
        " and ",
      ),
    ]);
    if (rows.length === 0) return empty("Every cognet is up to date");
    return [
      table(["Cognet", "On", "From", "Because of?"], rows),
      mayChangeThePast() && h("div.pager", button("Recompute…", recompute, { class: "primary" })),
    ];
  });

  const corrections = pagedList(place, { name: "page", everyMs: 5_000 }, async (from) => {
    const { corrections, cursor } = await call("listCorrections", { limit, cursor: from }, signal);
    const content = corrections.length > 0
      ? h("ul.changes", corrections.map((each) => correctionItem(place, each, undo)))
      : empty("None", "To make one, drag across a plot of a body's readings.");
    return { content, cursor };
  });

  const recomputations = pagedList(place, { name: "runs", everyMs: 2_000 }, async (from) => {
    const { recomputations, cursor } = await call("listRecomputations", { limit, cursor: from }, signal);
    const own = recomputations.find(({ recomputationId, state }) =>
      recomputationId === made?.recomputationId && state === "done"
    );
    const content = recomputations.length === 0 ? empty("None") : [
      own && made && made.beliefs.length > 0 && h("div.bounded", beliefTable(made.beliefs, own.time)),
      h("ul.changes", recomputations.map((each) => recomputationItem(place, each, undo))),
    ];
    return { content, cursor };
  });

  return [
    heading("", "Corrections"),
    outcome.element,
    panel("Out of date", null, outdated.element),
    h(
      "div.columns.even",
      panel("Corrected readings", null, corrections.element),
      panel("Recomputations", null, recomputations.element),
    ),
  ];
}

function correctionItem({ signal }: Place, correction: Correction, undo: Undo): Child {
  const { correctionId, bodies, channel, change, scale, offset = 0, readings, undone, time } = correction;
  const how = change === "scale"
    ? `× ${scale} ${offset < 0 ? "−" : "+"} ${Math.abs(offset)}`
    : change === "drop"
    ? "dropped"
    : "replaced";
  const [from, to] = [Date.parse(correction.from), Date.parse(correction.to)];
  const around = timesOf({ from: from - (to - from), to: to + (to - from), before: Date.parse(time) - 1 });
  return h(
    "li",
    h(
      "div",
      link(
        href("compare", { names: bodies, what: channel, ...around }),
        `${channel} of ${bodies}: ${count(readings, "reading")} ${how}`,
      ),
      h("p", h("span.validAt", when(from, true), " to ", when(to, true)), `. ${correction.reason}`),
      h(
        "p.quiet",
        when(time),
        ` by ${correction.actor}`,
        undone && [". Undone at ", when(undone.time), ` by ${undone.actor}: ${undone.reason}`],
      ),
    ),
    undone ? badge("undone") : undo("the correction", async (reason) => {
      const done = await call("undoCorrection", { correctionId, reason }, signal);
      return `The correction is taken off ${count(done.readings, "reading")}.`;
    }),
  );
}

function recomputationItem({ signal }: Place, recomputation: Recomputation, undo: Undo): Child {
  const { recomputationId, state, progress, failure, undoes, reason, time, actor } = recomputation;
  return h(
    "li",
    h(
      "div",
      link(beforeAndAfter(time), undoes ? `Undoing: ${reason}` : reason),
      badge(state, state === "failed" ? "bad" : state === "done" ? "good" : "plain"),
      h(
        "p",
        failure ??
          (state === "running"
            ? progress && `${progress.phase}: ${Math.round(100 * progress.fraction)}%`
            : countsText(recomputation)),
      ),
      h("p", quiet(when(time), ` by ${actor}`)),
    ),
    state === "done" && !undoes &&
      undo(
        "the recomputation",
        async (reason) =>
          `Undone: ${countsText(await call("undoRecomputation", { recomputationId, reason }, signal))}.`,
      ),
  );
}
