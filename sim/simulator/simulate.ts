import { hashOf } from "../../streams/base/hash.ts";
import { countNames, type Counts, noCounts } from "../workloads/clients.ts";
import { lanes } from "./faults.ts";
import type { RoundSetting } from "./round.ts";
import { type PlayedRound, playRounds, playRoundsInThreads } from "./rounds.ts";

export interface SimulationOptions {
  seed: number;
  faults: number;
  /** Plays only this round, counting from 1. */
  round?: number;
  /** Every one, unless given. */
  workloads?: RoundSetting["workloads"];
  /** Ends the run after the round in progress. */
  signal?: AbortSignal;
  onTrace?(line: string): void;
}

export interface SimulationReport extends Counts {
  faults: number;
  faultsByKind: Record<string, number>;
  rounds: number;
  steps: number;
  simulatedSeconds: number;
  /** The first round with a violation is the last that is played. */
  failedRound: number | null;
  violations: string[];
  /** Of every fault, every line that a node logged and every message that was stored, with the time of each line. */
  trace: string;
}

/** Each round has a store of its own, so that rebuilds stay short and a failure can be played again by itself. */
export const roundFaultsMax = 200;
/** A thread takes about as long to start and warm up as to play a round. */
const threadRoundsMin = 2;

/** Runs a cluster under faults in virtual time. The same options give the same report. */
export async function simulate(options: SimulationOptions): Promise<SimulationReport> {
  const faultsByKind = Object.fromEntries(lanes.flatMap(({ faults }) => Object.keys(faults)).map((kind) => [kind, 0]));
  const report: SimulationReport = {
    faults: 0,
    faultsByKind,
    rounds: 0,
    steps: 0,
    simulatedSeconds: 0,
    ...noCounts,
    failedRound: null,
    violations: [],
    trace: "",
  };
  for await (const { round, injected, counts, violations, steps, simulatedMs, trace } of play(options)) {
    for (const [kind, times] of injected) {
      report.faults += times;
      faultsByKind[kind] = (faultsByKind[kind] ?? 0) + times;
    }
    for (const name of countNames) report[name] += counts[name];
    report.rounds++;
    report.steps += steps;
    report.simulatedSeconds += Math.round(simulatedMs / 1_000);
    report.trace = hashOf(report.trace + trace);
    if (violations.length > 0) return { ...report, violations, failedRound: round };
    if (options.signal?.aborted) break;
  }
  return report;
}

function play({ seed, faults, round: only, workloads, onTrace }: SimulationOptions): AsyncIterable<PlayedRound> {
  const plans = Array.from({ length: Math.ceil(faults / roundFaultsMax) }, (_, before) => (
    { seed, round: before + 1, faults: Math.min(roundFaultsMax, faults - before * roundFaultsMax) }
  )).filter(({ round }) => round === (only ?? round));
  const threads = Math.min(navigator.hardwareConcurrency, Math.floor(plans.length / threadRoundsMin));
  // Functions can't be passed to a thread.
  return threads > 1 && !workloads && !onTrace
    ? playRoundsInThreads(plans, threads)
    : playRounds(plans, workloads, onTrace);
}
