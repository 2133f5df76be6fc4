import { ledgerKind } from "../../../actors/ledger/ledger_shard.ts";
import type { LedgerEntry } from "../../../actors/ledger/model/entry.ts";
import { ShardIndex } from "../../../actors/runtime/shard_index.ts";
import { systemClock } from "../../../streams/base/clock.ts";
import { messageOf } from "../../../streams/base/failure.ts";
import { systemRandom } from "../../../streams/base/random.ts";
import { MemoryClient } from "../../../streams/memory/memory_client.ts";
import { MemoryLog } from "../../../streams/memory/memory_log.ts";
import { Store } from "../../../streams/store.ts";
import { assert, assertEquals, assertMatch } from "../../assert.ts";
import { withLimits } from "../../support/limits.ts";
import { scratch } from "../../support/scratch.ts";
import { eventsOf } from "../ledger/histories.ts";

Deno.test("an index that is far behind catches up in a thread", async (t) => {
  using _ = withLimits({ foldThreadBytesMin: 100_000 });
  using folder = scratch();
  using log = new MemoryLog();
  await using store = await Store.on(new MemoryClient(log, systemClock, systemRandom), { partitions: 1 });
  const journal = store.journal<LedgerEntry>({ kind: "ledger", partition: 0 });
  const { signal } = new AbortController();
  const writer = await journal.claim(signal, () => {});
  const steps = Array.from(
    { length: 500 },
    (_, at) => ({ what: "set", at, length: 1, pick: 0, trust: "claimed" as const }),
  );
  const write = (subject: string) => writer.append(eventsOf({ steps, tx: "rising", queries: [] }, subject));
  for (let i = 0; i < 10; i++) await write(`s${i}`);

  const open = (name: string) => ShardIndex.open(ledgerKind(), journal, folder.file(name), "store");
  async function contentOf(name: string) {
    const index = await open(name);
    const events = index.db.all("SELECT * FROM events");
    index.close({ clean: false });
    return { seq: index.seq, events };
  }

  await t.step("it stops when it is no longer wanted, and goes on from there to the same rows", async () => {
    let asked = 0;
    assert(await (await open("threaded")).catchUpInThread(journal, () => ++asked < 3));
    const { seq } = await contentOf("threaded");
    assert(seq > 1 && seq < writer.seq);
    assert(await (await open("threaded")).catchUpInThread(journal, () => true));

    const plain = await open("plain");
    await plain.catchUp(journal, writer.seq, signal);
    plain.close({ clean: true });
    assertEquals(await contentOf("threaded"), { seq: writer.seq, events: (await contentOf("plain")).events });
  });

  await t.step("one that lacks little stays open", async () => {
    await writer.append([]);
    const index = await open("threaded");
    assertEquals(await index.catchUpInThread(journal, () => true), false);
    index.close({ clean: false });
  });

  await t.step("an error is passed on, and leaves the index as it was last saved", async () => {
    const before = await contentOf("threaded");
    await write("new");
    await write("s0");
    const failure = await (await open("threaded")).catchUpInThread(journal, () => true).catch(messageOf);
    assertMatch(String(failure), /UNIQUE constraint failed/);
    assertEquals(await contentOf("threaded"), before);
  });
});
