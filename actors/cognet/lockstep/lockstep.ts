import type { Timer } from "../../../streams/base/clock.ts";
import { Unavailable } from "../../../streams/base/failure.ts";
import type { LedgerReader } from "../../ledger/client/ledger_reader.ts";
import type { Shards } from "../../runtime/shard_kind.ts";
import type { Bodies } from "../body/bodies.ts";
import type { Home } from "../instance/home.ts";
import type { Watchers } from "../watch/watchers.ts";
import { Conductor } from "./conductor.ts";
import { conductorPartition, type LockstepQueries } from "./protocol.ts";
import { StepTaker } from "./step_taker.ts";

interface Parts {
  home: Home;
  bodies: Bodies;
  watchers: Watchers;
  ledger: LedgerReader;
  cognets: Shards<never, LockstepQueries>;
  settled(bodies: string[]): Promise<unknown>;
}

/** A run's own writes stir watchers too, and its next step comes sooner than this. */
const outsideChangeDelayMs = 50;

/** All that one shard does for runs in lockstep. */
export class Lockstep {
  readonly queries: LockstepQueries;
  readonly #steps: StepTaker;
  #timer: Timer | null = null;

  constructor(private readonly parts: Parts) {
    const { home: { context, index, held }, bodies, watchers, ledger, cognets } = parts;
    const conducts = context.partition === conductorPartition && !parts.home.rerun;
    const conductor = conducts ? new Conductor(context, cognets, ledger) : null;
    // A rerun's shards never change their owner, and whoever has made them conducts them.
    const isConducting = (id: string): Promise<boolean> | boolean =>
      conductor ? conductor.id === id : !!parts.home.rerun || cognets.ask(conductorPartition, "isConducting", id);
    const steps = this.#steps = new StepTaker(parts.home, bodies, watchers, parts.settled, isConducting);
    context.signal.addEventListener("abort", () => this.#timer?.cancel());
    this.queries = {
      lockstepOf: (ids) => this.#lockstepOf(ids),
      conduct: (rows) => conductor?.conduct(rows) ?? cognets.ask(conductorPartition, "conduct", rows),
      stepDelivered: (n) => conductor?.stepDelivered(n) ?? cognets.ask(conductorPartition, "stepDelivered", n),
      pauseRuns: (id) => conductor?.pause(id) ?? cognets.ask(conductorPartition, "pauseRuns", id),
      resumeRuns: (id) => conductor?.resume(id) ?? false,
      standings: (sources) =>
        sources.map(({ body, key }) => ({
          clock: bodies.recordedTime(body) ?? null,
          row: index.bodies.mark(body, key) ?? -1,
        })),
      isConducting,
      submit: (id) => steps.submit(id),
      takeStep: (order) => steps.take(order),
      heldParcels: (step) => held.ofStep(step),
      endRun: ({ conductor, step }) => steps.end(conductor, step),
    };
  }

  /** Resolves once the ledger has all that is read and written in the step that is under way, if one is. */
  async delivered(): Promise<void> {
    const step = this.#steps.openStep;
    if (step) await this.queries.stepDelivered(step.tag.n);
  }

  /** Asks for a run without readings, if a watcher on a recorded body has something to hear that no run is about to tell. */
  passOnChanges(): void {
    const { home: { context, rerun }, bodies, watchers, cognets } = this.parts;
    if (this.#timer || context.signal.aborted || rerun) return;
    this.#timer = context.clock.after(outsideChangeDelayMs, () => {
      this.#timer = null;
      const isOwed = watchers.recorded.values().some(({ body, leads }) =>
        leads.some(({ areOpen }) => areOpen) && typeof bodies.recordedTime(body) === "number"
      );
      if (!isOwed) return;
      if (this.#steps.openStep) return this.passOnChanges();
      cognets.ask(conductorPartition, "conduct", []).catch((error) =>
        error instanceof Unavailable ? this.passOnChanges() : context.fail(error)
      );
    });
  }

  async #lockstepOf(ids: string[]): ReturnType<LockstepQueries["lockstepOf"]> {
    const { bodies, watchers } = this.parts;
    const runners = Array.from(bodies.cognets.values(), ({ runner }) => runner);
    const recorded = ids.filter((id) => bodies.recordedTime(id) !== undefined);
    if (recorded.length > 0 || ids.length === 0) await bodies.swept();
    const isCoupled = (id: string): boolean =>
      runners.some((runner) => {
        const deployment = runner.deploymentOn(id);
        return deployment !== undefined && !deployment.solitary;
      });
    return {
      recorded,
      isNeeded: watchers.recorded.size > 0 || bodies.followers.values().some(Boolean) || recorded.some(isCoupled),
    };
  }
}
