import type { Host } from "../../actors/runtime/host.ts";
import type { Log } from "../../actors/runtime/log.ts";
import { partitionsFor } from "../../actors/runtime/partition.ts";
import { loadMetrics } from "../../deps.ts";
import { limits } from "../../streams/base/limits.ts";
import { type ShardId, shardName } from "../../streams/store.ts";
import type { ConnectorStatus } from "../api/connector_view.ts";
import type { CognetShards } from "../api/platform.ts";
import type { Route } from "../api/route.ts";
import type { Usage } from "../api/usage/usage.ts";
import { figures, ofActor, ofCognet, ofConnector, ofShard } from "./figures.ts";

const { Counter, Gauge, Histogram, Registry } = await loadMetrics();

/** An import can bring any number of actors. */
const storingActorsMax = 1_000;

/** The log's events that are worth counting. */
const countedEvents = new Map([
  ["shard_serving", ["ganglion_handovers_total", "Times that this host began to serve a shard."]],
  ["shard_failed", ["ganglion_shard_failures_total", "Times that a shard stopped, or failed to start, on this host."]],
  ["control_conflict", ["ganglion_control_conflicts_total", "Times that a second cognet began to command a control."]],
  ["ingress_refused", ["ganglion_ingress_refused_total", "Messages on the NATS ingress subject that were refused."]],
]);

/** One process's metrics, for Prometheus. A shard's figures come from the host that serves it. */
export class Metrics {
  readonly #registry = new Registry();
  readonly #registers = [this.#registry];
  readonly #requests = new Counter({
    name: "ganglion_http_requests_total",
    help: "Requests answered.",
    labelNames: ["route", "status"],
    registers: this.#registers,
  });
  readonly #commits = new Histogram({
    name: "ganglion_commit_seconds",
    help: "The time from a decision until it is on disk and in the index.",
    labelNames: ["shard"],
    buckets: [0.0005, 0.001, 0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5],
    registers: this.#registers,
  });
  readonly #memory = new Gauge({
    name: "process_resident_memory_bytes",
    help: "Without its sandboxes.",
    registers: this.#registers,
  });
  readonly #setShards = figures(this.#registers, ["shard"], ofShard);
  readonly #setCognets = figures(this.#registers, ["cognet", "shard"], ofCognet);
  readonly #setActors = figures(this.#registers, ["actor"], ofActor);
  readonly #setConnectors = figures(this.#registers, ["connector", "kind", "event"], ofConnector);
  readonly #events = new Map(
    countedEvents.entries().map((
      [event, [name = "", help = ""]],
    ) => [event, new Counter({ name, help, registers: this.#registers })]),
  );
  /** Requests since the last scrape. The library's own counting is too slow to do for each. */
  readonly #answered = new Map<Route, Map<number, number>>();
  #served: { host: Host; cognets: CognetShards } | null = null;
  #connectors: { nodeId: string; statuses(): ConnectorStatus[] } | null = null;

  get contentType(): string {
    return this.#registry.contentType;
  }

  /** The same log, with its notable events counted. */
  counting(log: Log): Log {
    return (level, event, fields) => {
      this.#events.get(event)?.inc();
      log(level, event, fields);
    };
  }

  watchShards(host: Host, cognets: CognetShards): void {
    this.#served = { host, cognets };
  }

  watchConnectors(nodeId: string, statuses: () => ConnectorStatus[]): void {
    this.#connectors = { nodeId, statuses };
  }

  countRequest(route: Route, status: number): void {
    const byStatus = this.#answered.getOrInsertComputed(route, () => new Map());
    byStatus.set(status, (byStatus.get(status) ?? 0) + 1);
  }

  timeCommit(shard: ShardId, durationMs: number): void {
    this.#commits.observe({ shard: shardName(shard) }, durationMs / 1000);
  }

  async text(usage?: Usage): Promise<string> {
    if (usage) await this.#readActors(usage);
    await this.#readShards();
    this.#readConnectors();
    for (const [{ method, path }, byStatus] of this.#answered) {
      for (const [status, count] of byStatus) this.#requests.inc({ route: `${method} ${path}`, status }, count);
    }
    this.#answered.clear();
    this.#memory.set(Deno.memoryUsage().rss);
    return await this.#registry.metrics();
  }

  async #readActors({ accounts, stored }: Usage): Promise<void> {
    const largestFirst = [...await stored.byActor(limits.attemptMs)].sort(([, a], [, b]) => b - a);
    const storing = largestFirst.slice(0, storingActorsMax).map(([actor, stored]) => [actor, { stored }] as const);
    this.#setActors([...accounts, ...storing].map(([actor, values]) => [{ actor }, values]));
  }

  async #readShards(): Promise<void> {
    if (!this.#served) return;
    const { host, cognets } = this.#served;
    const served = new Map(host.shards.flatMap(({ name, status }) => status ? [[name, status]] : []));
    this.#setShards(Array.from(served, ([shard, status]) => [{ shard }, status]));
    const asked = partitionsFor(undefined, cognets).map(async (partition) => {
      const shard = shardName({ kind: "cognet", partition });
      const all = served.has(shard) && await cognets.askIfServed(partition, "figures", null) || [];
      return all.map(({ cognet, ...values }) => [{ cognet, shard }, values] as const);
    });
    this.#setCognets((await Promise.all(asked)).flat());
  }

  /** Every node says whether each is up. Its counts come only from the node that runs it, so they can be summed. */
  #readConnectors(): void {
    const all = this.#connectors?.statuses() ?? [];
    const own = all.filter(({ host }) => host === this.#connectors?.nodeId);
    this.#setConnectors([
      ...all.map(({ name, kind, state }) => [{ connector: name, kind }, { up: Number(state === "running") }] as const),
      ...own.map(({ name, restarts }) => [{ connector: name }, { restarts }] as const),
      ...own.flatMap(({ name, counts }) =>
        Object.entries(counts).map(([event, events]) => [{ connector: name, event }, { events }] as const)
      ),
    ]);
  }
}
