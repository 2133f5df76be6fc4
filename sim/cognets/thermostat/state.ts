declare global {
  interface CognetComponents {
    /** The newest reading that can be trusted, and how fast the room is warming, in degrees an hour. */
    climate: { degrees: number; sensedMs: number; trend: number };
    /** The controller's memory: its integral term as of `atMs`, and the opening that the valve was last sent. */
    heating: { integral: number; atMs: number; sent: number | null };
  }
}

export {};
