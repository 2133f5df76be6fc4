import { dirname, resolve } from "node:path";
import { type Command, Option } from "../../deps.ts";
import { Failure } from "../../streams/base/failure.ts";
import { defaultPartitions } from "../../streams/manifest.ts";
import { defaults } from "../node/defaults.ts";
import type { NodeSetting } from "../node/node.ts";
import { stderrLog } from "../node/stderr_log.ts";
import { stateChainOption } from "./mcp/command.ts";
import { aborted, interruption, UsageError } from "./options.ts";
import { addWithVariables, holdsStore, natsOf, shapeOptions, type StoreFlags, storeOptions } from "./store_options.ts";
import { print, printError } from "./terminal.ts";
import { duration, integer } from "./values.ts";

interface UpFlags extends StoreFlags, Pick<NodeSetting, "port" | "listen" | "role" | "partitions" | "replicas"> {
  hosts: number;
  child?: "private" | "shared";
  retain?: number;
  config?: string;
  stateChain: "on" | "off";
  log?: "json" | "text";
}

const hostsMax = 64;

export function addUp(program: Command): void {
  const up = program.command("up").description("run a node").action(run);
  const options = [
    ...storeOptions(),
    new Option("--nats-encrypted <answer>", "whether JetStream encrypts its files, which forget must know").choices([
      "yes",
      "no",
    ]),
    new Option("--port <n>", "the gateway's port; 0 takes any").argParser(integer(0, 65_535)).default(defaults.port),
    new Option("--listen <address>", "the gateway's address").default(defaults.listen),
    new Option("--role <role>", "what this node does").choices(["all", "gateway", "host"]).default("all"),
    new Option("--hosts <n>", "run so many hosts, each a process, on the ports after the gateway's")
      .argParser(integer(1, hostsMax)).default(1),
    ...shapeOptions("4, or one for each host"),
    new Option("--retain <duration>", "how long to keep stimuli and ticks, such as 30d (default: for good)").argParser(
      duration,
    ),
    new Option("--config <file>", "the node's connectors, and the services and permissions that cognets are given"),
    stateChainOption(),
    new Option("--log <format>", "the log's format (default: text on a terminal)").choices(["json", "text"]),
  ];
  addWithVariables(up, options);
  up.addOption(
    new Option("--child <server>", "be one of the hosts of --hosts").choices(["private", "shared"]).hideHelp(),
  );
}

async function run(flags: UpFlags): Promise<void> {
  const { data: dataDir, role, replicas } = flags;
  if (flags.nats === undefined && (role !== "all" || (replicas ?? 1) > 1)) {
    throw new UsageError(
      `Cannot use ${role === "all" ? "--replicas" : "--role"} with a private server. Add --nats URL.`,
    );
  }
  if (flags.hosts > 1 && role !== "all") {
    throw new UsageError("Cannot use --hosts with --role: it runs a gateway and its hosts.");
  }
  if (flags.child) (await import("../node/host_processes.ts")).endWithParent();
  const interrupted = interruption();
  const { startNode } = await import("../node/node.ts");
  const { readConfig } = await import("../../actors/cognet/outside/config.ts");
  const format = flags.log ?? (Deno.stderr.isTerminal() ? "text" : "json");
  await using node = await startNode({
    ...flags,
    ...hostsOf(flags, format),
    isNamedByFolder: flags.child === "private",
    dataDir,
    retainMs: flags.retain,
    stateChain: flags.stateChain === "on",
    nats: natsOf(flags),
    config: flags.config === undefined ? {} : await readConfig(flags.config),
    configFolder: flags.config && dirname(flags.config),
    // A lone node's shards never move, so there is no news in their being served.
    log: stderrLog(format, flags.nats === undefined || flags.child === "private" ? "warn" : "info"),
  });
  print(`Ganglion is listening on ${node.url}`);
  if (node.hostUrls.length > 0) print(`Its hosts answer for their health and metrics on ${node.hostUrls.join(", ")}`);
  if (format === "text" && !flags.child) {
    printError(`Its ${flags.nats === undefined ? "data is" : "indexes are"} in ${resolve(dataDir)}`);
  }
  const cause = await Promise.race([node.broken, aborted(interrupted)]);
  if (cause) {
    throw new Failure(`Cannot go on: the private nats-server ended (${cause}). Start the node again; nothing is lost.`);
  }
  if (format === "text" && !flags.child) printError("Stopping");
}

/** With several hosts this process is their gateway. Each gets the same command line, and of two flags the last counts. */
function hostsOf(
  { hosts: count, port, nats, data, partitions }: UpFlags,
  format: string,
): { hosts: NodeSetting["hosts"]; role?: "gateway"; partitions?: number } {
  if (count === 1) return { hosts: undefined };
  const server = nats === undefined ? ["--child", "private", "--nats-encrypted", "no"] : ["--child", "shared"];
  const common = [...Deno.args, ...server, "--hosts", "1", "--role", "host", "--log", format];
  const isNew = nats === undefined && !holdsStore(data);
  return {
    role: "gateway",
    partitions: partitions ?? (isNew ? Math.max(defaultPartitions, count) : undefined),
    hosts: { count, argsOf: (host) => [...common, "--port", String(port === 0 ? 0 : port + host)] },
  };
}
