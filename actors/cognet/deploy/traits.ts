import type { Deployment } from "../records/entries.ts";

/** The uses of `kernel` through which no other cognet can be seen or reached. */
const solitaryUse =
  /\bkernel\.(output|emit|body|presence|params|store|run|clock|memory\.(assert|set|end|retract|stateEvent)|knowledge\.(write|remove))\b/g;

/** Whatever could get at the kernel without naming one of its members. */
const doubtfulUse = /\bkernel\b(?!\.)|\b(globalThis|eval|Function|Compartment)\b/;

/** The ledger speaks to a cognet that listens on `/memory/refused`, and only lockstep fixes when. */
const listensForRefusals = /\/memory\/|\brefused\b/;

/** What a bundle's text rules out. A cognet that has these traits needs no lockstep, so any doubt counts against them. */
export function traitsOf(code: string): Pick<Deployment, "solitary" | "timeless"> {
  if (doubtfulUse.test(code)) return {};
  const isCoupled = /\bkernel\b/.test(code.replaceAll(solitaryUse, "")) || listensForRefusals.test(code);
  return { solitary: !isCoupled || undefined, timeless: !/\bkernel\.clock\b/.test(code) || undefined };
}
