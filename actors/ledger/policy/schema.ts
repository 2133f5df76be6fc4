/** What a policy can see. Policies are stored for good: actions and attributes may be added, and none may change. */

import type { Topic, Trust } from "../entry.ts";

export const policySchema = `// Who writes: a token's actor, "cognet:NAME" or "system". Its id is its name.
entity Actor { name: String };

// What is written to.
entity Topic { space: String, subject: String, predicate: String };

// Who wrote an entry. A trust is "attested" or "claimed". An entry without a tier has "unspecified".
type Author = { actor: String, trust: String, tier: String };

// The authors of the entries that would no longer win at some valid time.
type Displaced = { actors: Set<String>, trusts: Set<String>, tiers: Set<String> };

action assert, set, end appliesTo {
  principal: Actor,
  resource: Topic,
  context: { trust: String, tier: String, displaced: Displaced }
};

action retract, reinstate appliesTo {
  principal: Actor,
  resource: Topic,
  context: { trust: String, tier: String, displaced: Displaced, fact: Author }
};
`;

export const policyActions = ["assert", "set", "end", "retract", "reinstate"] as const;

export const noTier = "unspecified";

export interface Author {
  actor: string;
  trust: Trust;
  tier: string;
}

/** A write as a policy sees it, apart from what it displaces. */
export interface Attempt extends Author, Topic {
  action: typeof policyActions[number];
  /** Who wrote what is being retracted or reinstated. */
  fact?: Author;
}

export function authorOf(entry: { actor: string; trust: Trust; state?: { tier?: string } }): Author {
  return { actor: entry.actor, trust: entry.trust, tier: entry.state?.tier ?? noTier };
}
