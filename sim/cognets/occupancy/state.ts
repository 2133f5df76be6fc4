declare global {
  interface CognetComponents {
    /** What the room's light says, and the sensed time of the last reading that was held against the ledger. */
    occupancy: { occupied: boolean; sensedMs: number };
  }
}

export {};
