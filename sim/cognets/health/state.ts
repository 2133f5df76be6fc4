export type Condition = "ok" | "silent" | "stuck" | "clock";

declare global {
  /** Each sensor is an entity, named after its profile. */
  interface CognetComponents {
    condition: Condition;
    readings: {
      /** The newest that came on time, and the value before it. */
      value: number;
      sensedMs: number;
      earlier: number;
      /** Since when the value has been the same. */
      sameSinceMs: number;
      /** The facts written for this value, oldest first, so that they can be taken back. */
      facts: { factId: string; sensedMs: number }[];
    };
  }
}
