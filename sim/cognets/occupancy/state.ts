declare global {
  interface CognetComponents {
    /** What the room's light says, and the sensed time of the reading that first said so. */
    occupancy: { occupied: boolean; sensedMs: number };
  }
}

export {};
