import { on, once } from "node:events";
import { Worker } from "node:worker_threads";
import { workloadsOn } from "../workloads/mod.ts";
import { playRound, type RoundReport, type RoundSetting } from "./round.ts";
import { SandboxPool } from "./sandbox_pool.ts";
import { Scheduler } from "./scheduler.ts";

/** A round depends on this alone, and not on those before it. */
export interface RoundPlan {
  seed: number;
  round: number;
  faults: number;
}

export interface PlayedRound extends RoundReport {
  round: number;
  steps: number;
  simulatedMs: number;
  trace: string;
}

export async function* playRounds(
  plans: readonly RoundPlan[],
  workloads: RoundSetting["workloads"] = workloadsOn,
  onTrace?: (line: string) => void,
): AsyncGenerator<PlayedRound> {
  await using sandboxes = new SandboxPool();
  for (const { seed, round, faults } of plans) {
    const scheduler = new Scheduler(`${seed}/${round}`, onTrace);
    scheduler.note(`Round ${round}`);
    const report = await scheduler.run(() => playRound({ scheduler, faults, sandboxes, workloads }));
    yield { ...report, round, steps: scheduler.steps, simulatedMs: scheduler.nowMs, trace: scheduler.traceHash };
  }
}

/** Deals the rounds out like cards, and gives what `playRounds` would, in the same order. */
export async function* playRoundsInThreads(plans: readonly RoundPlan[], threads: number): AsyncGenerator<PlayedRound> {
  await using held = new AsyncDisposableStack();
  const workers = Array.from({ length: threads }, (_, thread) => {
    const workerData = plans.filter((_, index) => index % threads === thread);
    return new Worker(new URL("./rounds_worker.ts", import.meta.url), { workerData });
  });
  const ended = Promise.allSettled(workers.map((worker) => once(worker, "exit")));
  held.defer(async () => {
    // Each must end its own sandboxes, so none is terminated.
    for (const worker of workers) worker.postMessage("stop");
    await ended;
  });
  const results = workers.map((worker) => on(worker, "message"));
  for (let dealt = 0; dealt < plans.length; dealt += threads) {
    for (const result of results.slice(0, plans.length - dealt)) yield (await result.next()).value?.[0];
  }
}
