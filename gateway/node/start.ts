import { type ConfigInput, parseConfig } from "../../actors/cognet/outside/config.ts";
import { defaults } from "./defaults.ts";

/** The flags of `ganglion up`. */
export interface StartOptions {
  /** The data folder. The default is `.ganglion`. */
  data?: string;
  /** The default is 7411, and 0 takes any free port. */
  port?: number;
  listen?: string;
  /** The URL of a NATS server or cluster. Without it the node starts a private one in `data`. */
  nats?: string;
  role?: "all" | "gateway" | "host";
  partitions?: number;
  replicas?: number;
  /** How long to keep stimuli and ticks. For good, unless given. */
  retainMs?: number;
  /** What `--config` reads from a file. */
  config?: ConfigInput;
}

export interface RunningNode extends AsyncDisposable {
  /** For `connect`. */
  url: string;
  /** Answers the requests in progress and hands the shards over. Nothing is lost if it is never called. */
  stop(): Promise<void>;
}

/**
 * Starts a node in this process. It logs only warnings and errors, to standard error.
 *
 * ```ts
 * await using node = await start({ data: "./data", port: 0 });
 * const { ledger } = connect(node.url);
 * ```
 */
export async function start(options: StartOptions = {}): Promise<RunningNode> {
  const [{ startNode }, { stderrLog }] = await Promise.all([import("./node.ts"), import("./stderr_log.ts")]);
  const {
    data = defaults.data,
    port = defaults.port,
    listen = defaults.listen,
    role = "all",
    nats,
    partitions,
    replicas,
  } = options;
  const { url, stop } = await startNode({
    ...{ dataDir: data, port, listen, role, partitions, replicas },
    retainMs: options.retainMs,
    nats: nats === undefined ? undefined : { url: nats },
    config: parseConfig(options.config ?? {}),
    log: stderrLog("json", "warn"),
  });
  return { url, stop, [Symbol.asyncDispose]: stop };
}
