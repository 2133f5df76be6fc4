/** The metrics that are read off the node at each scrape: for each field of a row, its name and its help. */

import { loadMetrics } from "../../deps.ts";

const { Counter, Gauge } = await loadMetrics();

type Names<Field extends string> = Record<Field, readonly [name: string, help: string]>;
type Row<Field extends string> = readonly [labels: Record<string, string>, values: Partial<Record<Field, number>>];

/** Registers one metric for each field, and gives the function that replaces all their rows. */
export function figures<Field extends string>(
  registers: ConstructorParameters<typeof Gauge>[0]["registers"],
  labelNames: string[],
  names: Names<Field>,
): (rows: Row<Field>[]) => void {
  const metrics = new Map<Field, InstanceType<typeof Counter | typeof Gauge>>();
  for (const field in names) {
    const [name, help] = names[field];
    metrics.set(field, new (name.endsWith("_total") ? Counter : Gauge)({ name, help, labelNames, registers }));
  }
  return (rows) => {
    for (const [field, metric] of metrics) {
      metric.reset();
      for (const [labels, { [field]: value }] of rows) if (value !== undefined) metric.inc(labels, value);
    }
  };
}

export const ofShard = {
  lag: ["ganglion_inbox_lag_messages", "Inbox messages that wait to be handled."],
  waitingTicks: ["ganglion_waiting_ticks", "Ticks that wait for their sandbox."],
  outbox: ["ganglion_outbox_ticks", "Ticks whose writes have not reached the ledger yet."],
  instances: ["ganglion_instances", "Instances that are loaded."],
  parked: ["ganglion_parked_ticks", "Ticks that failed, and were neither retried nor discarded."],
  stimuliTotal: ["ganglion_stimuli_total", "Stimuli committed."],
  ticksTotal: ["ganglion_ticks_total", "Ticks committed."],
  outputsTotal: ["ganglion_outputs_total", "Outputs committed."],
  eventsTotal: ["ganglion_ledger_events_total", "Ledger events committed."],
} as const;

/** They are by shard too, so that a shard that moves to another host doesn't look like a counter's reset. */
export const ofCognet = {
  ticks: ["ganglion_cognet_ticks_total", "Ticks committed, parked ones too."],
  busySeconds: ["ganglion_cognet_tick_seconds_total", "The time that its ticks have had its sandbox."],
  lagTicks: ["ganglion_cognet_lag_ticks", "Ticks that wait for their turn."],
  lagSeconds: ["ganglion_cognet_lag_seconds", "How long the instance with most of those has been waiting."],
  parked: ["ganglion_cognet_parked_ticks", "Ticks that failed, and were neither retried nor discarded."],
  restarts: ["ganglion_cognet_restarts_total", "Boots of an instance after a failed tick or a lost sandbox."],
  droppedCommands: ["ganglion_cognet_dropped_commands_total", "Commands that never reached their bodies."],
} as const;

export const ofActor = {
  requests: ["ganglion_actor_requests_total", "Requests made."],
  requestBytes: ["ganglion_actor_request_bytes_total", "The bytes of their bodies."],
  overQuota: ["ganglion_actor_over_quota_total", "Requests refused for a quota."],
  waitedSeconds: ["ganglion_actor_waited_seconds_total", "The time that its requests waited for their turn."],
  stored: ["ganglion_actor_stored_bytes", "What it has stored, in the whole store."],
} as const;

export const ofConnector = {
  up: ["ganglion_connector_up", "Whether the connector is running and has caught up, on any node."],
  restarts: [
    "ganglion_connector_restarts_total",
    "Times that this node started the connector again after it had failed.",
  ],
  events: [
    "ganglion_connector_events_total",
    "What the connector has counted on this node, such as messages, commands and deliveries.",
  ],
} as const;
