import { LedgerIndex, ledgerSchema } from "../../../../actors/ledger/index/ledger_index.ts";
import { Database } from "../../../../actors/runtime/database.ts";
import { limits } from "../../../../streams/base/limits.ts";
import { refuse } from "../../../../streams/base/refusal.ts";
import { assertEquals } from "../../../assert.ts";
import { eventsOf } from "../histories.ts";

Deno.test("an index keeps every refusal for as long as a key lasts, and only the latest beyond that", () => {
  const db = new Database("");
  db.exec(ledgerSchema);
  const index = new LedgerIndex(db);
  const refusal = refuse("fact_retracted", "It is already retracted");
  let made = 0;
  const refuseAt = (txTime: number, count: number) => {
    for (const end = made + count; made < end; made++) {
      index.apply({ kind: "refused", commandId: `c${made}`, subject: "s", txTime, ...refusal }, made);
    }
    return db.get<{ n: number }>("SELECT count(*) AS n FROM refusals")?.n;
  };
  const kept = limits.refusalsKeptMin;
  refuseAt(0, kept);
  assertEquals(refuseAt(limits.idempotencyMs, 100), kept + 100);
  assertEquals(index.outcome("c0"), refusal);
  assertEquals(refuseAt(10 * limits.idempotencyMs, 300), kept);
  assertEquals([index.outcome("c399"), index.outcome("c400")], [undefined, refusal]);
  db.close();
});

Deno.test("an event is known by its id at once, however many events and refusals follow it", () => {
  using db = new Database("");
  db.exec(ledgerSchema);
  const index = new LedgerIndex(db);
  const refusal = { kind: "refused", subject: "s", txTime: 0, ...refuse("forbidden", "No") } as const;
  let position = 0;
  for (const [events, refusals] of [[0, 0], [0, 1_000], [127, 0], [128, 0], [1_000, 0]]) {
    const steps = Array.from(
      { length: events + 1 },
      (_, at) => ({ what: "set", at, length: 1, pick: 0, trust: "claimed" as const }),
    );
    const written = eventsOf({ steps, tx: "rising", queries: [] }, `s${position}`);
    for (const event of written) index.apply(event, ++position);
    for (let i = 0; i < refusals; i++) index.apply({ ...refusal, commandId: `c${position}` }, ++position);
    assertEquals(index.outcome(written[0].eventId), written[0]);
  }
});
