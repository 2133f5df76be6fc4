import type { MemoryWrite, Send, TickEntry } from "../records/entries.ts";

/** A tick's reads, writes and messages on their way out of its shard, with what their receipt says. */
export interface OutboxParcel
  extends Pick<TickEntry, "cognet" | "body" | "session" | "tick" | "reads" | "chain" | "tag" | "tenant"> {
  receiptId: string;
  /** The time of its step, or of what would have been its step in lockstep. */
  time: number;
  version: string;
  writes: MemoryWrite[];
  sends: Send[];
  /** Its cognet is only claimed, or it read something that is, which none of its writes can then vouch for. */
  claimed: boolean;
}

export function hasParcel({ writes, reads, sends, heard }: TickEntry): boolean {
  return (writes ?? reads ?? sends ?? heard) !== undefined;
}

/** No cognet has this name. */
export const lockstepLane = "";

/** Parcels leave in order within a lane. Each cognet has its own, and those that wait for the end of a step share one. */
export function laneOf({ cognet, tag }: Pick<TickEntry, "cognet" | "tag">): string {
  return tag ? lockstepLane : cognet;
}

/** Names a tick, in a receipt or in the list of parked ones. */
export function tickId(prefix: string, tick: number): string {
  // Joined, it is one flat string, and JSON.stringify takes a third of the time for an event that holds it.
  return [prefix, tick].join("-t");
}
