import { limits } from "../../../streams/base/limits.ts";
import { type Loaded, NoSandbox, type Sandboxes } from "../process/sandboxes.ts";
import type { Seating } from "../process/seating.ts";
import { deploymentFinder, versionFinder } from "../records/deployment.ts";
import type { Deployment } from "../records/entries.ts";
import type { Answers } from "./answers.ts";
import type { Home, Release } from "./home.ts";
import { Instance, type Supervisor } from "./instance.ts";
import type { LedgerOutbox } from "./ledger_outbox.ts";
import { Load } from "./mailbox.ts";
import { Releases } from "./releases.ts";
import { Round } from "./round.ts";
import { dispensable, unneeded } from "./unloading.ts";

/** Until code has run so many rounds without a crash, a short one announces every tick. That spares a search for the culprit. */
const [provingRounds, carefulStepsMax] = [100, 4];
const firstStepsMax = 64;
/** How long a round may keep a sandbox from the other shards. */
const sliceMs = 50;
/** A sandbox takes about this long to free what was unloaded. */
const reliefEveryMs = 1_000;

/** Gives the instances of one cognet on one shard their turns in its sandbox, in the background. */
export class Runner implements Supervisor {
  readonly load = new Load();
  readonly instances = new Map<string, Instance>();
  /** The instances that have asked for each thing, in the order of their turns. */
  readonly #queues = { resumption: new Set<Instance>(), turn: new Set<Instance>(), ownProcess: new Set<Instance>() };
  /** What is deployed to a body, if anything. */
  deploymentOn = deploymentFinder<Deployment>(null);
  /** No version of it reads, watches, sends or listens for refusals. */
  isSolitary = true;
  /** How long its rounds have had a sandbox. */
  busyMs = 0;
  readonly #releases: Releases;
  readonly #seating: Seating;
  #relievedAtMs = -Infinity;
  /** What is deployed, until the instances have moved to it. */
  #wanted: { deployment: Deployment | null; graceUntilMs: number } | null = null;
  #round: Round | null = null;
  /** Its present spell of work, which ends when no instance can go on. */
  spell: Promise<void> | null = null;
  #isTrying = false;
  #hasLostProcess = false;
  /** As many steps as lately fitted into a slice. */
  #stepsMax: number = firstStepsMax;
  /** Steps that are still to run with every tick announced, after a crash without a culprit. */
  #carefulSteps = 0;
  #soundRounds = 0;

  constructor(
    readonly cognet: string,
    readonly home: Home,
    readonly answers: Answers,
    readonly outbox: LedgerOutbox,
    sandboxes: Sandboxes,
  ) {
    this.#releases = new Releases(sandboxes, answers, this.#onLoss);
    this.#seating = sandboxes.seatingOf(cognet);
    home.context.signal.addEventListener("abort", () => {
      this.#keepOnly(() => false);
      this.#releases.adopt(null, 0);
    });
  }

  /** Its instances have yet to move to what is deployed. */
  get isOutdated(): boolean {
    return this.#wanted !== null;
  }

  readonly covers = (body: string): boolean => this.deploymentOn(body) !== undefined;

  versionOn(body: string): string | undefined {
    return this.deploymentOn(body)?.version;
  }

  isOverfullOn(body: string): boolean {
    const instance = this.instances.get(body);
    return instance !== undefined && this.load.overfull.has(instance);
  }

  /** Takes over what was deployed before this host owned the shard. */
  inherit(deployment: Deployment): void {
    this.#place(deployment);
    this.#releases.adopt(deployment, 0);
  }

  deploy(deployment: Deployment | null): void {
    const { clock } = this.home.context;
    const wanted = this.#wanted = { deployment, graceUntilMs: clock.monotonicMs() + limits.deployGraceMs };
    this.#place(deployment);
    // A tick that has been allowed minutes must not hold a deploy up for as long.
    if (this.#round || this.load.waitingBytes > 0) {
      clock.after(limits.deployGraceMs, () => this.#wanted === wanted && this.#round?.loaded.process.kill());
    }
    this.#start();
  }

  /** Takes up where the journal leaves an instance: events that weren't handled, timers, and unfinished runs. */
  resume(body: string, { lastEvent, isLive }: { lastEvent: number; isLive: boolean }): void {
    const { instances, bodies } = this.home.index;
    const row = instances.get({ cognet: this.cognet, body });
    const { cursor, standing, source } = row;
    const backlog = cursor < lastEvent ? bodies.backlogOf(row, cursor) : null;
    if (backlog?.count) {
      const instance = this.instanceOn(body);
      instance.mailbox.postStored(cursor, backlog);
      this.review(instance);
    }
    const mayHaveTimers = standing === null || standing.timers || source !== undefined;
    if (standing?.behind || (mayHaveTimers && isLive)) this.instanceOn(body).wake();
  }

  /** Drops a body's instance at once, with its letters and any tick in progress. */
  expel(body: string): void {
    const instance = this.instances.get(body);
    if (!instance) return;
    instance.discard();
    this.review(instance);
  }

  unloadIdle(): void {
    this.#unload(unneeded(this.instances, this.home.context.clock.monotonicMs()));
  }

  /** Puts an instance into the queue for what it needs. One that is there already keeps its place. */
  review(instance: Instance): void {
    const { need, body } = instance;
    const { resumption, turn, ownProcess } = this.#queues;
    if (need !== "resumption") resumption.delete(instance);
    if (need !== "turn") turn.delete(instance);
    if (need !== "ownProcess") ownProcess.delete(instance);
    if (need === "resumption" || need === "turn" || need === "ownProcess") this.#queues[need].add(instance);
    else if (need === "nothing" && instance.isAsleep && this.instances.get(body) === instance) {
      this.instances.delete(body);
      this.#seating.leave(instance.seat);
    }
    if (this.#wanted && need === "resumption") this.home.context.wake();
    this.#start();
  }

  instanceOn(body: string): Instance {
    return this.instances.getOrInsertComputed(body, () => new Instance(body, this.#seating.take(), this));
  }

  #place(deployment: Deployment | null): void {
    this.deploymentOn = deploymentFinder(deployment);
    this.isSolitary = [deployment, deployment?.canary].every((version) => !version || version.solitary);
  }

  /** While too many ticks wait for answers, no new one begins. */
  get #canBegin(): boolean {
    return !this.#wanted && this.#queues.turn.size > 0 && this.load.waitingBytes < limits.waitingBytesMax;
  }

  get #hasWork(): boolean {
    const hasTurns = !this.#releases.isEmpty && (this.#canBegin || this.#queues.resumption.size > 0);
    return !this.home.context.signal.aborted && (hasTurns || this.isOutdated || this.#hasLostProcess);
  }

  #start(): void {
    const fail = (error: unknown): void => this.home.context.fail(error);
    if (!this.spell && this.#hasWork) this.spell = this.#run().catch(fail);
    if (!this.#isTrying && this.#queues.ownProcess.size > 0) this.#runTrials().catch(fail);
  }

  async #run(): Promise<void> {
    // Whoever has given it work may be about to give it more.
    await Promise.resolve();
    while (this.#hasWork) {
      if (this.#hasLostProcess) this.#recover();
      else if (this.#wanted) await this.#reload();
      else await this.#takeTurn();
      this.home.context.wake();
    }
    this.spell = null;
    this.#start();
  }

  /** The release of the instance whose turn is next. A round is for the instances of one release. */
  get #nextRelease(): Release | undefined {
    const { resumption, turn } = this.#queues;
    const [next] = resumption.size > 0 ? resumption : turn;
    return next && this.#releases.of(next);
  }

  async #takeTurn(): Promise<void> {
    await this.outbox.room();
    const release = this.#nextRelease;
    if (!release) return;
    let hasRun = false;
    try {
      await release.sandbox.use(async (loaded) => {
        if (!this.isOutdated && !release.signal.aborted) hasRun = await this.#playRound(loaded, release);
      });
    } catch (error) {
      if (!(error instanceof NoSandbox)) throw error;
      await this.#turnAway(this.#queues.turn, error.message, release);
    }
    // What is left waits for a commit: a boot reads the index, and so does a mailbox that is far behind.
    if (!hasRun) await this.home.context.flush();
  }

  /** False if no instance could do anything. */
  async #playRound(loaded: Loaded, release: Release): Promise<boolean> {
    this.#recover();
    const { resumption, turn } = this.#queues;
    const { forceRestarts } = this.home;
    const round = new Round(loaded, release, this, this.#stepsMax);
    const share = forceRestarts ? 0 : Math.floor(this.#stepsMax / (resumption.size + turn.size));
    const players: Instance[] = [];
    for (const queue of this.#canBegin ? [resumption, turn] : [resumption]) {
      for (const instance of queue) {
        if (round.isFull) break;
        if (this.#releases.of(instance) !== release) continue;
        queue.delete(instance);
        players.push(instance);
        if (forceRestarts && instance.process && queue === turn) instance.reset("recover");
        const letters = (forceRestarts || this.#wanted) && queue === resumption ? 0 : Math.max(1, share);
        round.add(instance.plan(letters, release, loaded.inspection.hasEndHook));
      }
    }
    this.#round = round;
    const careful = this.#carefulSteps > 0 ||
      (round.tasks.length <= carefulStepsMax && this.#soundRounds < provingRounds);
    const crash = await this.#timed(round, { careful, sliceMs });
    this.#round = null;
    this.#soundRounds = loaded.process.isDead ? 0 : this.#soundRounds + 1;
    this.#carefulSteps = crash ? limits.runItemsMax : Math.max(0, this.#carefulSteps - round.done);
    if (round.done < round.tasks.length) this.#stepsMax = Math.max(carefulStepsMax, round.done);
    else if (round.isFull) this.#stepsMax = Math.min(2 * this.#stepsMax, limits.runItemsMax);
    // Those that the round didn't get to go first.
    const played = new Set(round.tasks.slice(0, round.done).map(({ instance }) => instance));
    for (const instance of players) if (!played.has(instance)) this.review(instance);
    for (const instance of played) {
      turn.delete(instance);
      this.review(instance);
    }
    if (loaded.process.isShortOfMemory) this.#relieve(loaded);
    return round.tasks.length > 0;
  }

  #relieve({ process }: Loaded): void {
    const nowMs = this.home.context.clock.monotonicMs();
    if (nowMs - this.#relievedAtMs < reliefEveryMs) return;
    this.#relievedAtMs = nowMs;
    this.#unload(dispensable(this.instances, process));
  }

  /** The alarms take a few at a time, so that many never hold the thread up. */
  #unload(instances: Instance[]): void {
    const { alarms, context, look } = this.home;
    for (const instance of instances) {
      const { body, lastLetterMs } = instance;
      const wake = (): void => {
        const isUntouched = instance.lastLetterMs === lastLetterMs && this.instances.get(body) === instance;
        if (isUntouched && instance.isIdle) instance.post({ is: "unload", ...look(body, this.cognet) });
      };
      alarms.set({ wake }, context.clock.nowMs());
    }
  }

  async #timed(round: Round, manner: Parameters<Round["run"]>[0]): ReturnType<Round["run"]> {
    const crash = await round.run(manner);
    if (round.startedAtMs !== undefined) this.busyMs += this.home.context.clock.monotonicMs() - round.startedAtMs;
    return crash;
  }

  /** Runs the instances that have crashed a process, one letter at a time, beside the rounds of the others. */
  async #runTrials(): Promise<void> {
    this.#isTrying = true;
    const { ownProcess } = this.#queues;
    for (const instance of ownProcess) {
      await this.home.context.flush();
      await this.home.context.until(() => !this.isOutdated);
      const release = this.#releases.of(instance);
      try {
        await release?.sandbox.useAnother(release.signal, async (loaded) => {
          if (instance.need !== "ownProcess") return;
          const round = new Round(loaded, release, this, carefulStepsMax);
          round.add(instance.plan(1, release, false));
          await this.#timed(round, { careful: true, blocking: true });
          if (instance.process === loaded.process) instance.recover();
        });
      } catch (error) {
        if (!(error instanceof NoSandbox) || !release) throw error;
        await this.#turnAway([instance], error.message, release);
      }
      ownProcess.delete(instance);
      this.review(instance);
      this.home.context.wake();
    }
    this.#isTrying = false;
  }

  /** Parked, stimuli show that something is wrong, and can be retried. */
  async #turnAway(instances: Iterable<Instance>, reason: string, release: Release): Promise<void> {
    await this.home.context.flush();
    if (release.signal.aborted) return;
    this.#recover();
    const affected = Iterator.from(instances).filter((instance) => this.#releases.of(instance) === release);
    for (const instance of affected.take(firstStepsMax).toArray()) {
      if (instance.book.isCommitted) instance.turnAway(reason, release, firstStepsMax);
      this.review(instance);
    }
  }

  readonly #onLoss = (): void => {
    this.#hasLostProcess = true;
    this.#start();
  };

  /** Only between rounds, when all that a process said before it died has been heard. */
  #recover(): void {
    if (!this.#hasLostProcess) return;
    this.#hasLostProcess = false;
    for (const instance of this.instances.values()) {
      if (!instance.process?.isDead || instance.need === "ownProcess") continue;
      instance.recover();
      this.review(instance);
    }
  }

  /** Ends the sessions of the instances whose code changes. Each boots in the new code when it next has a letter. */
  async #reload(): Promise<void> {
    await this.#finishWaitingTicks();
    const wanted = this.#wanted;
    const next = wanted?.deployment ?? null;
    const versionOn = versionFinder(next);
    const isGradual = this.#releases.isGradual(next);
    const moving = (): Instance[] =>
      this.instances.values().filter((instance) =>
        !isGradual || this.#releases.of(instance)?.deployment.version !== versionOn(instance.body)
      ).toArray();
    for (const release of this.#releases.all) await this.#endSessions(release, moving);
    this.#keepOnly(this.covers);
    for (const instance of moving()) instance.reset("reload");
    await this.home.context.flush();
    this.#keepOnly(this.covers);
    this.#releases.adopt(next, this.home.index.end);
    [this.#stepsMax, this.#soundRounds] = [firstStepsMax, 0];
    // Another deploy may have come meanwhile, which may move other instances.
    if (this.#wanted === wanted) this.#wanted = null;
    for (const instance of this.instances.values()) this.review(instance);
  }

  #endSessions(release: Release, instances: () => Instance[]): Promise<void> {
    return release.sandbox.useIfRunning(async (loaded) => {
      if (!loaded.inspection.hasEndHook) return;
      const round = new Round(loaded, release, this, Infinity);
      for (const instance of instances()) {
        const isBetweenTicks = instance.need === "turn" || instance.need === "nothing";
        if (instance.process === loaded.process && isBetweenTicks) round.add([instance.endTask()]);
      }
      await round.run({ careful: false, blocking: true });
    });
  }

  /** A tick that hasn't got its answers in time is dropped, and its letter goes to the new code. */
  async #finishWaitingTicks(): Promise<void> {
    const { context } = this.home;
    const hasNews = (): boolean => this.#queues.resumption.size > 0 || this.load.waitingBytes === 0;
    const leftMs = (): number => (this.#wanted?.graceUntilMs ?? 0) - context.clock.monotonicMs();
    while (this.load.waitingBytes > 0 && leftMs() > 0 && await context.until(hasNews, leftMs())) {
      const release = this.#nextRelease;
      await release?.sandbox.use(async (loaded) => void await this.#playRound(loaded, release));
    }
  }

  #keepOnly(keeps: (body: string) => boolean): void {
    for (const body of this.instances.keys()) if (!keeps(body)) this.expel(body);
  }
}
