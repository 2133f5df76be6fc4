import { type ShardId, shardName } from "../../streams/store.ts";
import { hash32 } from "./partition.ts";

export interface Place {
  owner: string;
  /** The host that would be the owner if the owner were gone. */
  standby?: string;
}

/** Where each shard belongs. Every host computes this for itself, and hosts that see the same peers agree. */
export function place(shards: readonly ShardId[], hosts: readonly string[]): Map<string, Place> {
  const without = new Map(hosts.map((gone) => [gone, spread(shards, hosts.filter((host) => host !== gone))]));
  return new Map(
    [...spread(shards, hosts)].map(([shard, owner]) => [shard, { owner, standby: without.get(owner)?.get(shard) }]),
  );
}

/** Rendezvous hashing, so that few shards move, held to an even share of each kind and of the total. */
function spread(shards: readonly ShardId[], hosts: readonly string[]): Map<string, string> {
  const owners = new Map<string, string>();
  const hadExtra = new Set<string>();
  if (hosts.length === 0) return owners;
  for (const group of Map.groupBy(shards, (shard) => shard.kind).values()) {
    const share = Math.floor(group.length / hosts.length);
    const held = new Map(hosts.map((host) => [host, 0]));
    const give = (shard: string, fits: (host: string, count: number) => boolean): string | undefined => {
      const host = byAffinity(shard, hosts).find((host) => fits(host, held.get(host) ?? 0));
      if (host === undefined) return undefined;
      held.set(host, (held.get(host) ?? 0) + 1);
      owners.set(shard, host);
      return host;
    };
    const leftOver = group.map(shardName).filter((shard) => !give(shard, (_, count) => count < share));
    for (const shard of leftOver) {
      const host = give(shard, (host) => !hadExtra.has(host)) ?? give(shard, (_, count) => count === share);
      if (host !== undefined) hadExtra.add(host);
    }
  }
  return owners;
}

function byAffinity(shard: string, hosts: readonly string[]): string[] {
  return hosts.toSorted((a, b) => hash32(`${shard}/${b}`) - hash32(`${shard}/${a}`) || (a < b ? -1 : 1));
}
