import type { OutputOf } from "./api.ts";

export type Identity = OutputOf<"whoami">;

/** Who is signed in. It only decides which buttons are offered: the node decides what is allowed. */
export const reader: { identity: Identity | null } = { identity: null };

export function may(right: Identity["rights"][number]): boolean {
  return reader.identity?.rights.includes(right) ?? false;
}

/** Corrections and recomputations concern the whole store, so no limited token may make them. */
export function mayChangeThePast(): boolean {
  return may("deploy") && !reader.identity?.spaces && !reader.identity?.bodies;
}
