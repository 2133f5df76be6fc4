import * as fc from "fast-check";
import { LastSights } from "../../../../actors/ledger/index/last_sights.ts";
import { LedgerIndex, ledgerSchema } from "../../../../actors/ledger/index/ledger_index.ts";
import type { Viewpoint } from "../../../../actors/ledger/model/watch.ts";
import { changesOf } from "../../../../actors/ledger/queries/changes.ts";
import { Database } from "../../../../actors/runtime/database.ts";
import { assertEquals } from "../../../assert.ts";
import { crowded, epoch, eventsOf, histories } from "../histories.ts";

Deno.test("a watcher hears the same from a shard that recalls its last walk as from one that doesn't", async () => {
  using dbs = new DisposableStack();
  const [recalling, forgetful] = [0, 1].map(() => {
    const db = dbs.use(new Database(""));
    db.exec(ledgerSchema);
    return new LedgerIndex(db);
  });
  let [seq, run] = [0, 0];
  const trusts = fc.constantFrom(undefined, "attested" as const, "claimed" as const);
  const property = fc.asyncProperty(histories(crowded, 1, 12, 12), trusts, async (history, trust) => {
    const subject = `s${run++}`;
    const watches = [{ subjects: subject, predicate: "p", trust }];
    let from: Viewpoint | null = null;
    for (const [i, event] of eventsOf(history, subject).entries()) {
      const { pick } = history.queries[i];
      const txAt = epoch + ++seq;
      const space = pick % 11 === 0 && event.kind === "end" ? "other" : event.space;
      for (const index of [recalling, forgetful]) index.apply({ ...event, space, txTime: txAt }, seq);
      if (pick % 5 === 0) continue;
      // Mostly it looks at the end of the history and at the entry's own time, as in a run.
      const behind = pick % 7 === 0 ? 1 : 0;
      const validAt = ("validFrom" in event ? event.validFrom : from?.validAt ?? epoch) + [0, 0, 0, 1, -1, 3][pick % 6];
      const query = { watches, from, to: { seq: seq - behind, txAt: txAt - behind, validAt } };
      Object.assign(forgetful, { sights: new LastSights() });
      assertEquals(await changesOf(recalling, query), await changesOf(forgetful, query));
      from = query.to;
    }
  });
  await fc.assert(property, { seed: 20_261_231, numRuns: 600 });
});
