/** A rerun in a thread of its own, so that it doesn't hold up the shards of the node that runs it. */

import { loadComlink } from "../../deps.ts";
import { Unavailable } from "../../streams/base/failure.ts";
import type { Refusal } from "../../streams/base/refusal.ts";
import { startThread } from "../runtime/thread.ts";
import type { Kind, Order, Result } from "./orders.ts";
import type { Site } from "./site.ts";

/** What the thread calls back. */
export type Remote = Pick<Site, "cognets" | "around"> & { ledger: Site["ledger"]["shards"] };

export type CarryOut = (kind: Kind, order: unknown, partitions: number, remote: Remote) => Promise<unknown>;

export async function carryOutInThread<Name extends Kind>(
  { cognets, ledger, around }: Site,
  kind: Name,
  order: Order<Name>,
): Promise<Result<Name> | Refusal> {
  const { proxy } = await loadComlink();
  using thread = await startThread<CarryOut>(import.meta.resolve("./worker.ts"));
  try {
    const done = thread.remote(kind, order, cognets.partitions, proxy({ cognets, ledger: ledger.shards, around }));
    // It has come from `carryOut` with this kind.
    return await Promise.race([thread.failed, done]) as Result<Name> | Refusal;
  } catch (error) {
    throw error instanceof Error && error.name === "Unavailable" ? new Unavailable(error.message) : error;
  }
}
