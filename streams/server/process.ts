import { Failure } from "../base/failure.ts";
import { linesOf } from "../base/lines.ts";
import { signalChild } from "../base/system_error.ts";
import { ServerLog } from "./server_log.ts";
import { shutdownMsMax, spawnWatched } from "./watchdog.ts";

export interface LaunchOptions {
  binary: string;
  /** Port -1 in it picks a free one. Its `log_file` is overridden, because the log says when the server is ready. */
  configFile: string;
  /** Gets the pid before the server touches anything, so that it can be recorded where a successor will look. */
  beforeStart?: (pid: number) => Promise<void>;
  /** Gets each line that the server logs. */
  onLog?: (line: string) => void;
  startMsMax?: number;
  /** Added to this process's own environment. */
  env?: Record<string, string>;
}

export interface ServerProcess extends AsyncDisposable {
  /** The nats-server's own pid. */
  readonly pid: number;
  readonly port: number;
  /** Resolves, and never rejects, with why the server ended: "stopped", "killed by SIGKILL" or its own complaint. */
  readonly exited: Promise<string>;
  /** Shuts the server down, by force if it takes too long. It may be called again, or after the server has ended. */
  stop(): Promise<void>;
}

// After a crash the server reads its whole store before it listens.
const defaultStartMsMax = 600_000;

/** How a server's command line ends, by which it can be told from any other process. */
export function configArguments(configFile: string): string[] {
  return ["--config", configFile];
}

/**
 * Starts a nats-server that cannot outlive this process, and resolves once it has recovered its JetStream store and
 * accepts clients. A member of a cluster resolves without waiting for the others, so an election may still be ahead.
 */
export async function launchServer(options: LaunchOptions): Promise<ServerProcess> {
  const { binary, configFile, beforeStart, onLog, env, startMsMax = defaultStartMsMax } = options;
  // Go dies on the spot when it writes to a broken descriptor 2, which would cut short an orphan's shutdown. Opened
  // by name, the same pipe gets another descriptor.
  const logging = Deno.build.os === "windows" ? [] : ["--log", "/dev/stderr"];
  const { child, begin, release } = spawnWatched(binary, [...logging, ...configArguments(configFile)], env);

  const ready = Promise.withResolvers<number | string>();
  const log = new ServerLog();
  let stopping = false;

  async function follow(): Promise<string> {
    for await (const line of linesOf(child.stderr)) {
      log.read(line);
      onLog?.(line);
      if (log.readyPort !== null) ready.resolve(log.readyPort);
    }
    const { signal, code } = await child.status;
    await release();
    if (stopping) return "stopped";
    return signal === null ? log.fatal ?? `exited with code ${code}` : `killed by ${signal}`;
  }
  const exited = follow();

  async function stop(): Promise<void> {
    stopping = true;
    signalChild(child, "SIGTERM");
    const timer = setTimeout(() => signalChild(child, "SIGKILL"), shutdownMsMax);
    await exited.finally(() => clearTimeout(timer));
  }

  const timer = setTimeout(() => ready.resolve(`it was not ready within ${startMsMax / 1000} s`), startMsMax);
  try {
    await beforeStart?.(child.pid);
    await begin();
    const outcome = await Promise.race([ready.promise, exited]);
    if (typeof outcome === "number") {
      return { pid: child.pid, port: outcome, exited, stop, [Symbol.asyncDispose]: stop };
    }
    const cause = outcome.replace(/^nats-server: /, "");
    throw new Failure(`Cannot start nats-server: ${cause}. Remove the cause and start again.`);
  } catch (error) {
    await stop();
    throw error;
  } finally {
    clearTimeout(timer);
  }
}
