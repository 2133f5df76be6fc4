import { type Cedar, newCedar } from "../../../deps.ts";

/** The process's one copy of Cedar, and the ids of the policy sets that it has parsed. */
export interface Engine {
  cedar: Cedar;
  parsed: Set<string>;
}

let engine: Engine | null = null;

/**
 * Runs `work`, loading Cedar if this is the first time. Cedar answers with its errors, so whatever it throws, such as a
 * stack overflow, has left its memory unsound. That copy is dropped, or one bad file would refuse every later write.
 */
export function withCedar<Result>(work: (engine: Engine) => Result): Result {
  engine ??= { cedar: newCedar(), parsed: new Set() };
  try {
    return work(engine);
  } catch (error) {
    engine = null;
    throw error;
  }
}
