import { fileURLToPath } from "node:url";
import { limits } from "../../../streams/limits.ts";
import { linesOf } from "../../../streams/lines.ts";
import type { Reply } from "../record.ts";
import type { Attempt, Failed, Finished, Frame, HostMessage, Inspection, Question, Step } from "../sandbox/protocol.ts";
import { Child } from "./child.ts";
import { type Usage, usageOf } from "./usage.ts";

/** How much a cognet may use. */
export interface Allowance {
  tickMs: number;
  memoryBytes: number;
}

export const defaultAllowance: Allowance = { tickMs: limits.tickMsMax, memoryBytes: limits.sandboxBytesMax };

export interface RunHandlers {
  /** Ticks that have ended, and how many steps are over. The sandbox's next frame waits for this. */
  onResults(results: (Finished | Failed)[], done: number, bytes: number): Promise<void> | void;
  onQuestion(step: number, question: Question): Promise<Reply>;
}

/** The process died in a run. */
export interface Crash {
  reason: string;
  /** It used too much time or memory, as opposed to being ended from outside. */
  selfInflicted: boolean;
  /** The tick that was running, if it had been announced. */
  attempt?: Attempt;
}

const watchEveryMs = 100;
/** Loading counts Deno's own start, and on a cold cache its compiling of the sandbox. */
const loadGraceMs = 3_000;

const entryPoint = fileURLToPath(new URL("../sandbox/main.ts", import.meta.url));
const configFile = fileURLToPath(new URL("../../../deno.json", import.meta.url));

/** One sandbox process, from the host's side of the pipe. It does one run at a time. */
export class SandboxProcess implements AsyncDisposable {
  readonly #child: Child;
  readonly #writer: WritableStreamDefaultWriter<Uint8Array>;
  readonly #lines: AsyncGenerator<string>;
  readonly #encoder = new TextEncoder();
  #verdict: string | null = null;
  #isDead = false;
  /** Resolves when the process has ended, for whatever reason. */
  readonly ended: Promise<void>;

  constructor(private readonly allowance: Allowance) {
    this.#child = new Child(["--config", configFile, "--frozen", entryPoint], allowance.memoryBytes);
    this.#writer = this.#child.process.stdin.getWriter();
    this.#lines = linesOf(this.#child.process.stdout);
    this.ended = this.#child.process.status.then(() => void (this.#isDead = true));
  }

  get isDead(): boolean {
    return this.#isDead;
  }

  /** Hands over the code. It is evaluated once, to see what it holds. */
  async load(code: string): Promise<Inspection | Crash> {
    const handlers = { onResults: (): void => {}, onQuestion: (): Promise<Reply> => Promise.resolve({ error: "" }) };
    const end = await this.#converse({ say: "load", code }, handlers, loadGraceMs);
    return "reason" in end
      ? end
      : end.inspection ?? { reason: "The sandbox did not inspect the code", selfInflicted: false };
  }

  async run(steps: Step[], careful: boolean, handlers: RunHandlers): Promise<Crash | null> {
    const end = await this.#converse({ say: "run", steps, careful }, handlers, 0);
    return "reason" in end ? end : null;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#kill();
    await this.#writer.close().catch(() => {});
    await Promise.all([this.ended, this.#child.complaints, this.#lines.next().then(() => this.#lines.return(null))]);
  }

  async #converse(
    opening: HostMessage,
    handlers: RunHandlers,
    graceMs: number,
  ): Promise<{ inspection?: Inspection } | Crash> {
    let attempt: Attempt | undefined;
    using watch = new Watch(this.#child.process.pid, this.allowance, (verdict) => this.#kill(verdict));
    watch.restart(graceMs);
    this.#send(opening);
    try {
      for (let line; !(line = await this.#lines.next()).done;) {
        const { results, done, next }: Frame = JSON.parse(line.value);
        if (next.is === "running") attempt = next.attempt;
        if (next.is === "running" || results.length > 0) {
          watch.restart(attempt?.cause.by === "end" ? limits.sessionEndMsMax - limits.tickMsMax : 0);
        }
        watch.isWaiting = true;
        await handlers.onResults(results, done, line.value.length);
        if (next.is === "idle") return next;
        if (next.is === "asking") {
          this.#send({ say: "answer", reply: await handlers.onQuestion(next.step, next.question) });
        }
        watch.isWaiting = false;
      }
    } catch (error) {
      // Nobody will read the rest of this run, so the process can't be used for another.
      this.#kill();
      throw error;
    }
    this.#isDead = true;
    return { ...await this.#causeOfDeath(), attempt };
  }

  async #causeOfDeath(): Promise<Omit<Crash, "attempt">> {
    if (this.#verdict) return { reason: this.#verdict, selfInflicted: true };
    const [complaints, { code, signal }] = await Promise.all([this.#child.complaints, this.#child.process.status]);
    if (/out of memory|Fatal JavaScript invalid|allocation failed/i.test(complaints)) {
      return { reason: outOfMemory(this.allowance), selfInflicted: true };
    }
    const said = complaints.split("\n").find((line) => /\w/.test(line))?.trim();
    return {
      reason: `The sandbox ended with ${signal ?? `code ${code}`}${said ? `: ${said}` : ""}`,
      selfInflicted: false,
    };
  }

  #send(message: HostMessage): void {
    // A write only fails when the process has died, which the reader finds out.
    this.#writer.write(this.#encoder.encode(`${JSON.stringify(message)}\n`)).catch(() => {});
  }

  #kill(verdict: string | null = null): void {
    this.#verdict ??= verdict;
    this.#isDead = true;
    this.#child.kill();
  }
}

function outOfMemory({ memoryBytes }: Allowance): string {
  return `Out of memory: the cognet's process went past its limit of ${memoryBytes / 2 ** 20} MiB`;
}

/** Ends a process that has run too long without finishing a tick, or has grown too large. */
class Watch implements Disposable {
  /** The process may be held up by the host. Where its CPU time can't be read, that mustn't count against it. */
  isWaiting = false;
  readonly #timer = setInterval(() => this.#look(), watchEveryMs);
  #usedMs = 0;
  #first: Usage | null = null;
  #last: Usage | null = null;

  constructor(
    private readonly pid: number,
    private readonly allowance: Allowance,
    private readonly condemn: (verdict: string) => void,
  ) {}

  restart(graceMs: number): void {
    this.#usedMs = -graceMs - watchEveryMs;
    this.#first = this.#last = null;
  }

  [Symbol.dispose](): void {
    clearInterval(this.#timer);
  }

  #look(): void {
    const usage = usageOf(this.pid);
    const { tickMs, memoryBytes } = this.allowance;
    // If the host itself was held up, a frame may be waiting unread, so one look never counts for much.
    const ranMs = usage && this.#last ? Math.min(usage.cpuMs - this.#last.cpuMs, 2 * watchEveryMs) : watchEveryMs;
    if (!this.isWaiting) this.#usedMs += ranMs;
    this.#first ??= usage;
    this.#last = usage;
    const grownBytes = (usage?.residentBytes ?? 0) - (this.#first?.residentBytes ?? 0);
    if (usage && usage.residentBytes > memoryBytes) this.condemn(outOfMemory(this.allowance));
    else if (this.#usedMs < tickMs) return;
    else if (grownBytes < memoryBytes / 10) {
      this.condemn(`Timed out: it ran for more than ${tickMs} ms, as in an endless loop`);
    } else {this.condemn(
        `Running out of memory: it took ${Math.round(grownBytes / 2 ** 20)} MiB before it timed out after ${tickMs} ms`,
      );}
  }
}
