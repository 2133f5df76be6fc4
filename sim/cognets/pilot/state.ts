declare global {
  interface CognetComponents {
    /** The nearest thing in each direction, in metres. */
    surroundings: { right: number; ahead: number; left: number; sensedMs: number };
    /** When the rover last ran into something. */
    bump: { sensedMs: number };
    /** The way that it is turning on the spot: 1 for left, -1 for right. */
    turning: number;
  }
}

export {};
