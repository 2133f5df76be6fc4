import { limits } from "../../../streams/limits.ts";
import type { StartSource } from "../api.ts";
import type { CognetIndex } from "../index/cognet_index.ts";
import type { BodyView, Deployment, InstanceId, Standing, Tick, TickEntry } from "../record.ts";
import type { Failed, Step } from "../sandbox/protocol.ts";
import { startInstanceLifecycle } from "./instance_machine.ts";
import type { Mail, PostOffice } from "./mailbox.ts";
import type { SandboxProcess } from "./sandbox_process.ts";
import { newHandle } from "./sandboxes.ts";

/** What a boot needs to know beside the index. */
export interface BootSetting {
  index: CognetIndex;
  deployment: Deployment;
  services: Record<string, boolean>;
  /** The journal position at which this host took the shard over. */
  termStart: number;
}

/** One instance as its host sees it: an actor with a mailbox, whose state is in a sandbox while it is loaded. */
export class HostedInstance implements InstanceId {
  readonly handle = newHandle();
  readonly mailbox: Mail[] = [];
  /** How much of its mail it may be given in one run. It shrinks on a failure, which wastes whatever came after. */
  window: number = limits.runItemsMax;
  boots = 0;
  /** A system has a backlog and is free to work on it. */
  isOverdue = false;
  /** It may have writes that the ledger hasn't decided yet. */
  hasWritten = true;
  pendingCalls = 0;
  lastMailMs = performance.now();
  alarm: ReturnType<typeof setTimeout> | undefined;
  standing: Standing = { clock: 0, seq: 0, ids: 0 };
  /** What its sandbox last heard of the body. */
  view: BodyView | null = null;
  process: SandboxProcess | null = null;
  readonly #lifecycle = startInstanceLifecycle();
  #tick = 0;
  #session = "";
  #trimmedAt = 0;
  #version = "";
  /** Its hooks have failed, so it boots without them. */
  #quiet = false;

  constructor(readonly cognet: string, readonly body: string, private readonly post: PostOffice) {}

  get isLoaded(): boolean {
    return this.process !== null;
  }

  /** Its next mail has failed once, and must now run alone. */
  get isSuspect(): boolean {
    const { value } = this.#lifecycle.getSnapshot();
    return value === "suspect" || value === "onTrial";
  }

  get needsOwnProcess(): boolean {
    return this.#lifecycle.getSnapshot().context.needsOwnProcess;
  }

  /** The step that loads it into `process` from the index, which must hold all its earlier ticks. */
  boot(
    process: SandboxProcess,
    { clock: mailClock, view }: Mail,
    { index, deployment, services, termStart }: BootSetting,
  ): Step {
    const row = index.instances.get(this);
    const { version } = deployment;
    const why: StartSource = row.position > termStart ? "wake" : "recover";
    const source = row.source ??
      (row.version === undefined
        ? "startup"
        : row.version !== version
        ? "reload"
        : this.#lifecycle.getSnapshot().context.source ?? why);
    this.standing = row.standing ?? { clock: mailClock, seq: 0, ids: 0 };
    this.#tick = row.tick;
    this.#session = row.session;
    this.#version = version;
    this.#trimmedAt = index.trimmedAt;
    this.process = process;
    this.view = view;
    this.boots++;
    this.#lifecycle.send({ type: "boot" });
    // A recorded body's instance goes on from where it was, so that a restart changes nothing that it does.
    const clock = view.clock === "live"
      ? Math.max(mailClock, this.standing.clock)
      : Math.min(mailClock, this.standing.clock);
    const from = { ...this.standing, clock: Math.min(clock, this.standing.clock), cursor: row.cursor };
    const [world, store] = [index.instances.sessions.world(row.sessionRow), index.instances.store(row)];
    const state = { ...from, idPrefix: row.prefix, seed: seedOf(this), firstSeq: index.firstSeqOf(row), world, store };
    const cause = { by: "boot", source, version, services, quiet: this.#quiet || undefined, from } as const;
    return { do: "boot", handle: this.handle, clock, view, cause, state };
  }

  /** Where its session's log now starts, if the shard has been trimmed since its sandbox last heard. */
  newFirstSeq(index: CognetIndex): number | undefined {
    if (this.#trimmedAt === index.trimmedAt) return undefined;
    this.#trimmedAt = index.trimmedAt;
    return index.firstSeqOf(index.instances.get(this));
  }

  /** The journal entry for a tick that it has finished. */
  entryOf(tick: Tick): TickEntry {
    this.standing = tick;
    if (tick.writes) this.hasWritten = true;
    const version = tick.writes || tick.parked ? this.#version : undefined;
    return {
      kind: "tick",
      cognet: this.cognet,
      body: this.body,
      tick: ++this.#tick,
      session: this.#session,
      version,
      ...tick,
    };
  }

  /** Its first mail is done with. */
  handled(): void {
    const mail = this.mailbox.shift();
    if (mail) this.post.handled(mail);
    if (this.window === limits.runItemsMax) return;
    this.window = Math.min(this.window + 1, limits.runItemsMax);
    if (!this.isLoaded || !this.isSuspect) return;
    if (this.needsOwnProcess) this.#leave();
    this.#lifecycle.send({ type: "pass" });
  }

  reset(source: StartSource): void {
    this.#leave();
    if (source !== "recover") this.#quiet = false;
    this.#lifecycle.send({ type: "reset", source });
  }

  /** Takes note of a failed tick. Gives the entry that parks it, or null if it is to be tried again first. */
  fail(failure: Failed, stepClock: number, { crashed }: { crashed: boolean }): TickEntry | null {
    const { cause, time, run, reason, telemetry } = failure;
    const canRepeat = cause.by === "event" || cause.by === "boot";
    const hadTrial = this.isSuspect && (!crashed || this.needsOwnProcess);
    this.#leave();
    this.window = 1;
    if (canRepeat && !hadTrial) {
      this.#lifecycle.send({ type: "fail", crashed });
      return null;
    }
    this.#lifecycle.send({ type: "park" });
    const { seq, ids, timers } = this.standing;
    const behind = new Map(Object.entries(this.standing.behind ?? {}));
    // The run that failed is skipped, or it would fail again after every boot.
    if (run && run.to < seq) behind.set(run.system, run.to);
    else if (run) behind.delete(run.system);
    const parked = {
      time,
      clock: stepClock,
      seq,
      ids,
      timers,
      behind: behind.size > 0 ? Object.fromEntries(behind) : undefined,
    };
    const [mail] = this.mailbox;
    if (cause.by === "boot" && !this.#quiet) this.#quiet = true;
    else if (cause.by === "boot" || cause.by === "event") {
      // An instance that can't boot even without its hooks can handle nothing, so it is the mail that gets parked.
      this.handled();
      if (mail?.is === "event") {
        return this.entryOf({
          ...parked,
          cause: { by: "event", n: mail.event.n },
          time: mail.event.time,
          parked: reason,
          telemetry,
        });
      }
    }
    return this.entryOf({ ...parked, cause, parked: reason, telemetry });
  }

  /** Drops its mail and its timer for good. */
  discard(): void {
    this.#leave();
    for (const mail of this.mailbox.splice(0)) this.post.handled(mail);
  }

  #leave(): void {
    clearTimeout(this.alarm);
    this.alarm = undefined;
    this.process = null;
    this.isOverdue = false;
    this.pendingCalls = 0;
  }
}

export function seedOf({ cognet, body }: InstanceId): string {
  return JSON.stringify([cognet, body]);
}
