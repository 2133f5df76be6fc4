/** The other end of `thread.ts`. */

import { setPriority } from "node:os";
import { systemClock } from "../../streams/base/clock.ts";
import { systemRandom } from "../../streams/base/random.ts";
import { LedgerReader } from "../ledger/client/ledger_reader.ts";
import type { QuerySet, Shards } from "../runtime/shard_kind.ts";
import { serveThread } from "../runtime/thread.ts";
import { carryOut, type Kind, type Order } from "./orders.ts";
import type { Progress, Surroundings } from "./site.ts";
import type { Remote } from "./thread.ts";

const reportEveryMs = 250;

// On Linux this is for the one thread, and for the sandboxes that it starts.
if (Deno.build.os === "linux") setPriority(5);

await serveThread((kind: Kind, order: Order<Kind>, partitions: number, remote: Remote) => {
  const [cognets, ledger] = [near(remote.cognets, partitions), new LedgerReader(near(remote.ledger, partitions))];
  return carryOut(
    { cognets, ledger, around: thrifty(remote.around), clock: systemClock, random: systemRandom },
    kind,
    order,
  );
});

/** Shards that are reached through the other thread. A job sends little at a time, and is never turned away. */
function near<Message, Queries extends QuerySet<Queries>>(
  far: Shards<Message, Queries>,
  partitions: number,
): Shards<Message, Queries> {
  return {
    partitions,
    congestion: () => null,
    send: far.send,
    wipe: far.wipe,
    ask: far.ask,
    askIfServed: far.askIfServed,
  };
}

function thrifty({ blobs, grantsOf, call, report }: Surroundings): Surroundings {
  let reportedMs = -Infinity;
  return {
    blobs,
    grantsOf,
    call,
    async report(progress: Progress, isUrgent?: boolean): Promise<void> {
      if (!isUrgent && performance.now() - reportedMs < reportEveryMs) return;
      reportedMs = performance.now();
      await report(progress, isUrgent);
    },
  };
}
