import { defaultSource } from "../../../../../actors/ledger/policy/default_policy.ts";
import { backUp } from "../../../../../gateway/node/backup/backup.ts";
import { restore } from "../../../../../gateway/node/backup/restore.ts";
import type { Api } from "../../../../../gateway/client/api.ts";
import { policies, policyName } from "../../../../../gateway/node/store_platform.ts";
import { Store } from "../../../../../streams/store.ts";
import { deployPlain, everyText, instanceOn } from "../../../../actors/cognet/rig.ts";
import { assert, assertEquals, assertMatch, assertObjectMatch } from "../../../../assert.ts";
import { ganglion, projectFile } from "../../../../support/command.ts";
import { eventually } from "../../../../support/eventually.ts";
import { testNats } from "../../../../support/nats.ts";
import { testNode } from "../../../../support/node.ts";
import { scratch } from "../../../../support/scratch.ts";

const locking = (predicate: string) =>
  `permit (principal, action, resource);
  @id("lock") forbid (principal, action, resource) when { resource.predicate == "${predicate}" && resource.subject != "" };`;

/** Which of two predicates are refused, on subjects enough to reach every shard. */
async function locked(api: Api) {
  const writes = ["a", "b"].flatMap((predicate) =>
    Array.from({ length: 20 }, (_, i) => ({ op: "set", subject: `s${i}`, predicate, value: 1 }))
  );
  const { results } = await api.call("writeBatch", { writes });
  return writes.filter((_, i) => Object(results[i]).code === "policy_denied").map(({ predicate }) => predicate).join(
    "",
  );
}

const [onlyA, onlyB] = ["a".repeat(20), "b".repeat(20)];

Deno.test("a store's policy", async (t) => {
  using folder = scratch({ "a.cedar": locking("a") });
  await using nats = await testNats();
  await using node = await testNode({ nats });
  await using store = await Store.open(nats, {});

  await t.step("is the default until one is set, and one that is invalid changes nothing", async () => {
    const { status, body } = await node.http("PUT", "/v1/policy", {
      source: locking("a").replace("subject", "subjct"),
    });
    assertEquals([status, body.code], [400, "policy_invalid"]);
    assertMatch(body.detail, /line 2: attribute `subjct`/);
    assertObjectMatch(await node.api.call("readPolicy", {}), { source: defaultSource, isDefault: true, revision: 0 });
  });

  await t.step("binds every shard once `policy set` returns, and refuses with a 403 that names it", async () => {
    assertObjectMatch(await ganglion(["policy", "set", folder.file("a.cedar"), "--url", node.url]), { code: 0 });
    assertEquals(await locked(node.api), onlyA);
    const { status, body } = await node.http("POST", "/v1/facts/set", { subject: "s", predicate: "a", value: 1 });
    assertEquals([status, body.code], [403, "policy_denied"]);
    assertEquals(body.detail, 'Cannot set "a" of "s": the policy "lock" forbids it');
    assertEquals(await node.ledger.asOf({ predicate: "a" }), []);
    const tried = await node.api.call("testPolicy", { action: "end", trust: "attested", predicate: "a" });
    assertObjectMatch(tried, { allowed: false, policies: ["lock"] });
  });

  await t.step("binds cognets, which hear of it", async () => {
    const code = `if (content === "go") kernel.memory.set({ predicate: "a", value: 1 }); else say(content);`;
    await deployPlain(node, "writer", everyText(code));
    const instance = instanceOn(node, "writer");
    await instance.tell("go");
    await eventually(async () => assertMatch(`${await instance.said()}`, /"lock" forbids it/));
  });

  await t.step("has its changes and refusals audited", async () => {
    const entries = await node.api.all("listAudit", {});
    const seen = new Set(entries.map(({ kind, actor }) => `${kind} ${actor}`));
    assertEquals(seen, new Set(["deploy system", "policy_set system", "policy system", "policy cognet:writer"]));
  });

  await t.step("doesn't judge imports", async () => {
    const ids = { eventId: "i", factId: "i", txTime: 1, subject: "imported", predicate: "a", space: "default" };
    const origin = { actor: "other", trust: "claimed", receipt: { id: "r" } } as const;
    const events = [{ kind: "set" as const, ...ids, value: 1, validFrom: 0, ...origin }];
    assertEquals((await node.api.call("importLedger", { events })).results, ["imported"]);
  });

  await t.step("takes several commits over a batch that is slow to judge, and decides each write once", async () => {
    const subjects = Array.from({ length: 3_000 }, (_, i) => `many-${i}`);
    const writes = subjects.map((subject, i) => ({ op: "set", subject, predicate: i % 2 ? "a" : "c", value: i }));
    const { results } = await node.api.call("writeBatch", { writes });
    assertEquals(results.map((result) => "code" in result), subjects.map((_, i) => i % 2 === 1));
    const facts = await node.ledger.asOf({ predicate: "c" });
    assertEquals(facts.length, subjects.length / 2);
    assert(new Set(facts.map(({ txTime }) => txTime)).size > 2);
  });

  await t.step("survives a rebuild", async () => {
    await node.restart({ withoutIndexes: true });
    assertEquals(await locked(node.api), onlyA);
  });

  await t.step("reaches the shards at the next start, if its gateway died half-way", async () => {
    const revision = await policies(store).put(policyName, locking("b"));
    await node.restart();
    await eventually(async () =>
      assertObjectMatch(await node.api.call("readPolicy", {}), { revision, everywhere: true })
    );
    assertEquals(await locked(node.api), onlyB);
  });

  await t.step("survives a restore to other partitions, and can be put back to the default there", async () => {
    await backUp(store, folder.file("backup"));
    await using otherNats = await testNats();
    await using other = await Store.open(otherNats, { partitions: 3 });
    await restore(other, folder.file("backup"));
    await using restored = await testNode({ nats: otherNats, partitions: 3 });
    assertEquals(await locked(restored.api), onlyB);
    assertObjectMatch(await restored.api.call("resetPolicy", {}), { isDefault: true });
    assertEquals(await locked(restored.api), "");
  });
});

Deno.test("`policy test` tries a file with no node", async () => {
  const file = projectFile("sim/policies/user_stated.cedar");
  const write = ["--actor", "agent", "--subject", "ada", "--displaces", "claimed,user"];
  const { code, stdout } = await ganglion(["policy", "test", file, ...write]);
  assertEquals([code, stdout], [1, 'Denied: the policy "user-stated-slots-hold" forbids it\n']);
});

Deno.test("`policy test` tells the policy of --future and --vouched", async () => {
  using folder = scratch();
  Deno.writeTextFileSync(folder.file("default.cedar"), defaultSource);
  const verdictOn = async (...flags: string[]) =>
    (await ganglion(["policy", "test", folder.file("default.cedar"), "--space", "org", ...flags])).stdout;
  assertEquals(
    await Promise.all([verdictOn(), verdictOn("--future"), verdictOn("--vouched")]),
    [
      'Allowed: the policy "allow-by-default" permits it\n',
      'Denied: the policy "org-takes-no-future-claims" forbids it\n',
      'Denied: the policy "org-keeps-attested-facts" forbids it\n',
    ],
  );
});
