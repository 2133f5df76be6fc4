/** What the default policy adds to a write, against a policy without a rule. */

import { assertEquals } from "../assert.ts";
import { projectFile } from "../support/command.ts";
import { doors } from "../support/node.ts";
import { scratch } from "../support/scratch.ts";
import type { Bench } from "./bench.ts";
import { drive, median, type Request } from "./load.ts";
import { batchOf, batchSize, reading, subjects } from "./readings.ts";

const cases = [
  { row: "policy-org-claimed", space: "org", trust: "claimed", isBatched: false },
  { row: "policy-org-attested", space: "org", trust: "attested", isBatched: false },
  { row: "policy-claimed", space: "default", trust: "claimed", isBatched: false },
  { row: "policy-attested", space: "default", trust: "attested", isBatched: false },
  { row: "policy-batches", space: "org", trust: "claimed", isBatched: true },
] as const;

export async function policy(bench: Bench) {
  const chosen = cases.filter(({ row }) => bench.wants(row)).map((each) => ({ ...each, written: 0 }));
  if (chosen.length === 0) return;
  using folder = scratch();
  await using node = await bench.node(folder.path);
  const admin = (await node.api.call("createToken", { actor: "admin", rights: ["admin"] })).token;
  const { api } = doors(node.url, admin);
  const tokens = {
    claimed: (await api.call("createToken", { actor: "agent", rights: ["write"] })).token,
    attested: (await api.call("createToken", { actor: "meter", rights: ["write", "attest"] })).token,
  };

  /** Also sees that the policy really is in force, or really isn't. */
  async function switchTo(isDefault: boolean) {
    if (isDefault) await api.call("resetPolicy", {});
    else await api.call("setPolicy", { source: Deno.readTextFileSync(projectFile("sim/policies/permit_all.cedar")) });
    const fact = { subject: crypto.randomUUID(), predicate: "owner", space: "org", value: 1 };
    await doors(node.url, tokens.attested).api.call("setFact", fact);
    const code = await doors(node.url, tokens.claimed).api.call("setFact", fact).then(() => null, ({ code }) => code);
    assertEquals(code, isDefault ? "policy_denied" : null);
  }

  async function writesPerSecond(load: typeof chosen[number], writes: number) {
    const { row: predicate, space, trust, isBatched } = load;
    const fact = () => ({ ...reading(load.written++), predicate, space });
    const next = (): Request => ({
      token: tokens[trust],
      ...isBatched
        ? batchOf(Array.from({ length: batchSize }, () => ({ op: "set", ...fact() })))
        : { path: "/v1/facts/set", body: JSON.stringify(fact()) },
    });
    const extent = isBatched ? { connections: 2, requests: writes / 250 } : { connections: 64, requests: writes };
    return (await drive(node.url, next, extent)).perSecond;
  }

  async function ratesUnder(isDefault: boolean) {
    await switchTo(isDefault);
    const rates = [];
    for (const load of chosen) {
      // A new policy starts with nothing cached, which is not the cost of a write.
      await writesPerSecond(load, 64);
      rates.push(await writesPerSecond(load, 500));
    }
    return rates;
  }

  /** Each case's cost under both policies, a moment apart. Which goes first alternates, so that a drift cancels. */
  async function costRatios(round: number) {
    const isDefaultFirst = round % 2 === 0;
    const [first, second] = [await ratesUnder(isDefaultFirst), await ratesUnder(!isDefaultFirst)];
    return first.map((rate, i) => isDefaultFirst ? second[i]! / rate : rate / second[i]!);
  }

  // One round's ratio is off by more than the target allows, so a slow machine must not get fewer of them.
  const roundCount = 4 * Math.ceil(bench.settings.seconds);
  await costRatios(0);
  for (let i = 0; i < bench.settings.repeats; i++) {
    const rounds: number[][] = [];
    while (rounds.length < roundCount) rounds.push(await costRatios(rounds.length));
    for (const [at, { row }] of chosen.entries()) {
      await bench.sample(row, () => median(rounds.map((each) => each[at]!)));
    }
  }
  for (const { row: predicate, space, trust, written } of chosen) {
    const history = await api.all("timeline", { subject: "subject-0", predicate, space });
    assertEquals(history.map((fact) => fact.trust), Array(Math.ceil(written / subjects)).fill(trust));
  }
}
