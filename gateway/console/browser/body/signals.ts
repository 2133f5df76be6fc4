/** Senses, outputs and beliefs, on one axis of valid time. */

import { type Place, timesOf } from "../address.ts";
import { Refused } from "../api.ts";
import { drawLanes, topicText } from "../charts/lanes.ts";
import { drawPlot } from "../charts/plot.ts";
import { Scale, type Span } from "../charts/scale.ts";
import { percent, roundest, tickLabels, ticksOf } from "../charts/ticks.ts";
import { fitGutter, valueAxis } from "../charts/value_axis.ts";
import { openCorrection } from "../corrections/dialog.ts";
import { type Child, h, onWidth, patch } from "../dom.ts";
import { count } from "../format.ts";
import { mayChangeThePast } from "../identity.ts";
import { follow, keepFresh, throttled } from "../live.ts";
import { button, choice, empty, filterField, footnote, link, loading, panel, problem, when } from "../widgets.ts";
import { isPlotted, linesOf, markLane, plotHeader } from "./channel.ts";
import { lengths } from "./period.ts";
import { loadScene, type Scene, type Signal } from "./scene.ts";
import type { Body } from "./status.ts";

const plotsMax = 12;
/** A pointer that moves less while it is down has clicked. */
const dragPxMin = 5;

export class Signals {
  readonly element: HTMLElement;
  readonly #status = h("div", loading());
  readonly #plots = h("div");
  readonly #lanes = h("div.lanes");
  readonly #axis = h("div.ticks.across");
  readonly #overlay = h("div.overlay");
  readonly #stage = h("div.signals", this.#plots, this.#lanes, this.#axis, this.#overlay);
  readonly #actions = h("div.selection");
  readonly #remarks = h("div");
  #scene: Scene | undefined;
  #plotted: Signal[] = [];
  #selection: { channel?: string; span: Span } | undefined;
  /** Where the pointer went down. Until it comes up, the period stands still. */
  #press: { x: number; channel?: string } | undefined;

  constructor(private readonly place: Place, private readonly body: () => Body) {
    const { signal } = place;
    const periods = { "": "Auto", ...Object.fromEntries([...lengths.keys()].map((name) => [name, name])), all: "All" };
    const period = choice(place, "period", "Period", periods);
    period.addEventListener("click", () => place.set({ from: null, to: null }));
    const tools = [filterField(place, "channel", "Find a channel"), period];
    this.element = panel("Senses, outputs and beliefs", tools, this.#status, this.#actions, this.#stage, this.#remarks);

    const reload = keepFresh(signal, body().clock === "live" ? 2_000 : 10_000, async () => {
      const scene = await loadScene(place, body());
      if (this.#press) return;
      this.#scene = scene;
      this.#draw();
    }, (error) => error instanceof Refused && patch(this.#status, problem(error)));
    follow("listStimuli", { body: body().id }, signal, { onStart: reload, onItems: throttled(1_000, reload) });
    place.watchOnly(["validAt", "txAt", "period", "from", "to"], reload);
    place.watchOnly(["channel"], () => this.#draw());
    onWidth(this.#stage, signal, () => this.#draw());
    this.#listen();
  }

  #listen(): void {
    const { signal } = this.place;
    this.#stage.onpointerdown = ({ target, button, clientX: x }) => {
      if (!(target instanceof Element) || target.closest("a") || button !== 0) return;
      this.#press = { x, channel: target.closest<HTMLElement>(".series")?.dataset.sense };
    };
    this.#stage.onpointermove = ({ clientX: x }) => {
      this.#drawHeaders(this.#timeAt(x));
      if (!this.#press || Math.abs(x - this.#press.x) < dragPxMin) return;
      const [a, b] = [this.#timeAt(this.#press.x), this.#timeAt(x)];
      this.#select({ channel: this.#press.channel, span: [Math.min(a, b), Math.max(a, b)] });
    };
    this.#stage.onpointerleave = () => this.#drawHeaders();
    addEventListener("pointercancel", () => this.#press = undefined, { signal });
    addEventListener("pointerup", ({ clientX: x }) => {
      if (this.#press && Math.abs(x - this.#press.x) < dragPxMin) this.place.move({ validAt: this.#timeAt(x) });
      this.#press = undefined;
    }, { signal });
  }

  /** The roundest time that is as near as a pointer can tell. */
  #timeAt(x: number): number {
    const { left, width } = this.#axis.getBoundingClientRect();
    const scale = Scale.linear(this.#scene?.span ?? [0, 1]);
    return roundest(scale.timeAt((x - left - 2) / width), scale.timeAt((x - left + 2) / width));
  }

  #select(selection?: { channel?: string; span: Span }): void {
    this.#selection = selection;
    this.#drawSelection();
  }

  #draw(): void {
    const [{ place }, scene] = [this, this.#scene];
    if (!scene || this.#stage.clientWidth === 0) return;
    const wanted = scene.signals.filter(({ channel }) =>
      channel.toLowerCase().includes(place.get("channel")?.toLowerCase() ?? "")
    );
    const [plotted, marked] = [wanted.filter(isPlotted), wanted.filter(({ marks }) => marks.length > 0)];
    // However many senses it has, what it was told stays in sight.
    this.#plotted = [...Map.groupBy(plotted, ({ kind }) => kind).values()].flatMap((own) => own.slice(0, plotsMax));
    const plots = this.#plotted.map((each) => ({ each, axis: valueAxis(each.points.flatMap(({ values }) => values)) }));
    fitGutter(this.#stage, plots.map(({ axis }) => axis));

    const [scale, width] = [Scale.linear(scene.span), this.#axis.clientWidth];
    const [ticks, heightPx] = [ticksOf(scale, 84 / width), plots.length > 2 ? 76 : 160];
    patch(
      this.#plots,
      plots.map(({ each, axis }) =>
        h(
          "div.series",
          { "data-sense": each.kind === "sensed" && each.channel },
          h("div.lane-name", plotHeader(each, scene)),
          drawPlot(linesOf(each), { scale, ticks, axis, heightPx }),
        )
      ),
    );
    const subject = this.body().id;
    patch(
      this.#lanes,
      marked.slice(0, plotsMax).map((each) => markLane(each, scene, scale)),
      scene.lanes.length > 0 && h("h3", "Beliefs"),
      drawLanes(scene.lanes, {
        scale,
        width,
        total: scene.predicateCount,
        label: ({ predicate, space }) =>
          link(place.to("subject", { subject, predicate, space }), topicText({ predicate, space })),
      }),
    );
    patch(this.#axis, tickLabels(scale, ticks, "left"));
    const isEmpty = wanted.every(({ count }) => count === 0) && scene.lanes.every(({ facts }) => facts.length === 0);
    patch(
      this.#status,
      isEmpty && empty("Nothing was sensed in this period", "Try a longer one, other times or another channel."),
    );
    const leftOut = plotted.length - this.#plotted.length + Math.max(0, marked.length - plotsMax);
    patch(this.#remarks, remarksOn(scene, leftOut));
    this.#drawSelection();
  }

  #drawHeaders(pointerMs?: number): void {
    for (const [i, header] of this.#plots.querySelectorAll(".lane-name").entries()) {
      const signal = this.#plotted[i];
      if (signal && this.#scene) patch(header, plotHeader(signal, this.#scene, pointerMs));
    }
  }

  #drawSelection(): void {
    if (!this.#scene) return;
    const [{ place }, { span, moment: { validAt } }, selection] = [this, this.#scene, this.#selection];
    const [scale, [from, to] = span] = [Scale.linear(span), selection?.span];
    const isInside = validAt !== null && validAt >= span[0] && validAt <= span[1];
    patch(
      this.#overlay,
      selection &&
        h("div.stretch", { css: `left: ${percent(scale.placeOf(from))}; right: ${percent(1 - scale.placeOf(to))}` }),
      isInside && h("div.line.validAt", { css: `left: ${percent(scale.placeOf(validAt))}` }),
    );
    const channels = this.#scene.signals.filter(({ kind }) => kind === "sensed").map(({ channel }) => channel);
    const stretch = { body: this.body().id, channels, channel: selection?.channel, span: [from, to] as const };
    const zoom = (): void => {
      this.#select();
      place.set(timesOf({ from, to }));
    };
    patch(
      this.#actions,
      h("span.quiet", selection ? `Selected ${selection.channel ?? ""} ` : "Showing ", when(from), " to ", when(to)),
      selection && [button("Zoom in", zoom), button("Clear", () => this.#select())],
      mayChangeThePast() && channels.length > 0 && button("Correct readings…", () => openCorrection(place, stretch)),
      place.get("from") && button("Zoom out", () => place.set({ from: null, to: null })),
    );
  }
}

function remarksOn({ span, extent, signals, isTrimmed }: Scene, leftOut: number): Child {
  const isThinned = signals.some(({ count, points, marks }) => count > points.length + marks.length);
  return footnote(
    "Click a plot to set “true at”, or drag across one to select a stretch. ",
    extent && (extent[0] < span[0] || extent[1] > span[1]) &&
      ["Its whole record runs from ", when(extent[0]), " to ", when(extent[1]), ". "],
    isThinned && "Dense readings are thinned, and keep their peaks. ",
    isTrimmed && "The start of the period was trimmed. ",
    leftOut > 0 && `Not drawn: ${count(leftOut, "more channel")}. Find them by name.`,
  );
}
