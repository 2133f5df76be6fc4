import { fileURLToPath } from "node:url";
import type { Api } from "../../gateway/client/api.ts";
import { Failure } from "../../streams/base/failure.ts";
import { linesOf } from "../../streams/base/lines.ts";
import { httpApi } from "../../gateway/connect.ts";
import { signalChild } from "../../streams/base/system_error.ts";

export interface HostArguments {
  url: string;
  dataDir: string;
  partitions: number;
  skewMs: number;
}

/** One host, as a process that can be killed, paused and started again. Its log is a file beside its data. */
export class HostProcess implements AsyncDisposable {
  /** Null while it is down. */
  api: Api | null = null;
  #child: Deno.ChildProcess | null = null;
  #ended: Promise<unknown> = Promise.resolve();
  /** How often it has ended without being killed. */
  crashes = 0;

  constructor(private readonly setting: HostArguments, private readonly entryPoint: URL) {}

  /** A host that can't reach NATS gives up, as it should, so like a service manager this tries a few times. */
  async start(): Promise<void> {
    const logFile = `${this.setting.dataDir}.log`;
    const config = fileURLToPath(new URL("../../deno.json", import.meta.url));
    for (let attempt = 0; attempt < 5; attempt++) {
      const child = this.#child = new Deno.Command(Deno.execPath(), {
        args: [
          "run",
          "-A",
          "--quiet",
          "--config",
          config,
          fileURLToPath(this.entryPoint),
          JSON.stringify(this.setting),
        ],
        env: { NO_COLOR: "1" },
        stdin: "piped",
        stdout: "piped",
        stderr: "piped",
      }).spawn();
      const logged = child.stderr.pipeTo(Deno.openSync(logFile, { append: true, create: true }).writable);
      this.#ended = Promise.all([child.status, logged]).then(() => {
        if (this.#child === child && this.api) this.crashes++;
        return child.stdin.close();
      }).catch(() => {});
      for await (const url of linesOf(child.stdout)) {
        this.api = httpApi(url);
        return;
      }
      await this.kill();
    }
    throw new Failure(`Cannot start a host. Its log is ${logFile}.`);
  }

  signal(signal: "SIGSTOP" | "SIGCONT"): void {
    signalChild(this.#child, signal);
  }

  async kill(): Promise<void> {
    signalChild(this.#child, "SIGKILL");
    this.api = this.#child = null;
    await this.#ended;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.kill();
  }
}
