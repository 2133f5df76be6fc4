import { Database } from "../../../actors/runtime/database.ts";
import { assert, assertEquals } from "../../assert.ts";
import { filesHolding } from "../../support/disk.ts";
import { scratch } from "../../support/scratch.ts";

Deno.test("a sweep removes the copies that rows left behind as they moved, and harms no other row", () => {
  using folder = scratch();
  const db = new Database(folder.file("index.sqlite"));
  db.exec("CREATE TABLE t (key INTEGER PRIMARY KEY, text TEXT)");
  for (let i = 0; i < 30_000; i++) {
    db.run(
      "REPLACE INTO t VALUES (?, ?)",
      i * 7_919 % 9_973,
      `${i % 5 === 0 ? "doomed" : "kept"} ${"x".repeat(i * 31 % 1_700)}`,
    );
  }
  db.exec("UPDATE t SET text = '' WHERE text LIKE 'doomed%'; COMMIT; PRAGMA wal_checkpoint(TRUNCATE); BEGIN");
  assertEquals(filesHolding(folder.path, "doomed"), ["index.sqlite"], "secure_delete alone leaves some");
  const rows = db.all("SELECT * FROM t");

  let steps = 0;
  for (let page: number | null = 0; page !== null; steps++) page = db.sweep(page);
  assert(steps > 1);
  assertEquals(db.all("SELECT * FROM t"), rows);
  db.exec("UPDATE t SET text = upper(text); COMMIT; BEGIN");
  assertEquals(filesHolding(folder.path, "doomed"), []);
  assertEquals({ ...db.get<object>("PRAGMA integrity_check") }, { integrity_check: "ok" });
  db.close();
});
