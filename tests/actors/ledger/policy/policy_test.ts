import { concernsDefault, defaultSource } from "../../../../actors/ledger/policy/default_policy.ts";
import { Policy } from "../../../../actors/ledger/policy/policy.ts";
import { type Attempt, type Author, policyActions } from "../../../../actors/ledger/policy/schema.ts";
import { review } from "../../../../actors/ledger/policy/statements.ts";
import { assertEquals, assertMatch, assertObjectMatch } from "../../../assert.ts";

const all = "permit (principal, action, resource);\n";
const forbid = (condition: string) => `${all}forbid (principal, action, resource) when { ${condition} };`;
const author: Author = { actor: "a", trust: "claimed", tier: "unspecified" };
const plain: Attempt = { ...author, action: "set", space: "default", subject: "s", predicate: "p" };

function judge(source: string, attempt: Partial<Attempt> = {}, displaces: Partial<Author>[] = []) {
  let gathered = false;
  const verdict = Policy.of(source).judge({ ...plain, ...attempt }, (displaced) => {
    for (const entry of displaces) displaced.add({ ...author, ...entry });
    return gathered = true;
  });
  return { ...verdict, gathered };
}

Deno.test("a policy's faults are named, with their lines", () => {
  const faults: [string, RegExp][] = [
    [`// ééééééééééééééé\n${forbid("resource.spaec == 1")}\n\n\n`, /^line 3: attribute `spaec` .*did you mean `space`/],
    [`${all}\npermit (principal, action resource);`, /^line 3: unexpected token `resource`/],
    [`${all}forbid (principal, action == Action::"sett", resource);`, /^line 2: unrecognized action/],
    [forbid(`context.fact.trust == "claimed"`), /^line 2: attribute `fact` in context not found/],
    [forbid(`context.displaced.trusts.contains("atested")`), /^line 2: "atested" is no trust/],
    [`// @id("x") ${all}@id("x") ${all}@id("x") ${all}`, /^line 3: the id "x" is already taken/],
    [`${all}forbid (principal == ?principal, action, resource);`, /^line 2: a template/],
    [`${all}forbid (principal, action, resource == Topic::"org");`, /^line 2: a Topic has no id/],
    ["forbid (principal, action, resource);", /permits nothing/],
    [forbid("resource.space == “org”"), /^line 2: invalid token at "“org”/],
    ["", /permits nothing/],
    [forbid(Array(150).fill("principal.name == resource.subject").join(" || ")), /^line 2: .* too deeply/],
  ];
  for (const [source, fault] of faults) assertMatch(review(source).problems.join("\n"), fault);
  assertObjectMatch(review(defaultSource), { problems: [], warnings: [] });
});

Deno.test("a file that overflows Cedar's stack leaves the policy in force working", () => {
  const source = forbid(`resource.subject == "locked"`);
  assertEquals(judge(source, { subject: "before" }).allowed, true);
  assertMatch(review(forbid(`${"(".repeat(2_000)}true${")".repeat(2_000)}`)).problems.join(), /too deeply/);
  assertEquals(["after", "locked"].map((subject) => judge(source, { subject }).allowed), [true, false]);
});

Deno.test("the cache tells apart whatever a policy can, however that is written", () => {
  const retraction = { action: "retract", fact: author } as const;
  const cases: [string, Partial<Attempt>, Partial<Author>[]?, Partial<Attempt>?][] = [
    [`${all}forbid (principal == Actor::"x", action, resource);`, { actor: "x" }],
    [forbid(`principal in [Actor::"x"]`), { actor: "x" }],
    [forbid(`action == Action::"end"`), { action: "end" }],
    [`${all}forbid (principal, action in Action::"notes", resource);`, { action: "writeNote" }],
    [forbid(`resource["predicate"] like "x*"`), { predicate: "xy" }],
    [forbid(`{ r: resource }.r.space == "x"`), { space: "x" }],
    [forbid(`(if true then context else context).tier == "x"`), { tier: "x" }],
    [forbid(`context has fact && context.fact.actor == "x"`), { fact: { ...author, actor: "x" } }, [], retraction],
    [forbid(`context has displaced && context.displaced.tiers.contains("x")`), {}, [{ tier: "x" }]],
    [forbid(`context.displaced.tiers.containsAny(["x", "y"])`), {}, [{ tier: "y" }]],
    [forbid(`context.displaced.actors.contains(resource.subject)`), {}, [{ actor: "s" }]],
    [forbid(`!context.displaced.trusts.isEmpty()`), {}, [{}]],
  ];
  for (const [source, difference, displaces, base] of cases) {
    assertEquals(review(source).problems, []);
    const verdicts = [judge(source, base), judge(source, { ...base, ...difference }, displaces), judge(source, base)];
    assertEquals(verdicts.map(({ allowed }) => allowed), [true, false, true], source);
    assertEquals([verdicts[1]?.policies, verdicts[1]?.error], [["line-2"], undefined]);
  }
});

Deno.test("a statement that fails refuses the write", () => {
  const verdict = judge(forbid("9223372036854775807 + 1 < 0"));
  assertObjectMatch(verdict, { allowed: false, policies: ["line-2"] });
  assertMatch(verdict.error ?? "", /overflow/);
});

Deno.test("the default policy allows all that is let past it, without asking what that displaces", () => {
  for (const action of policyActions) {
    for (const space of ["org", "default", "Org"]) {
      for (const trust of ["attested", "claimed"] as const) {
        const concerns = concernsDefault({ space, trust });
        const verdict = judge(defaultSource, { action, space, trust }, [{ trust: "attested" }]);
        assertObjectMatch(verdict, { allowed: !concerns, gathered: concerns });
      }
    }
  }
});
