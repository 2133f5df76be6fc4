import { messageOf } from "../../../streams/failure.ts";
import { quote, type Refusal, refuse } from "../../refusal.ts";
import type { Draft } from "../draft.ts";
import { isWrite, type LedgerEvent, type PolicyEntry } from "../entry.ts";
import { traits } from "../timelines.ts";
import { concernsDefault, defaultSource } from "./default_policy.ts";
import type { Displaced } from "./displaced.ts";
import { type Change, findDisplaced } from "./displacement.ts";
import { Policy, type Verdict } from "./policy.ts";
import { type Attempt, authorOf, noTier } from "./schema.ts";

/** A write that the policy refused. It holds names and never values. */
export interface Denial {
  attempt: Attempt;
  policies: string[];
  refusal: Refusal;
}

/** Holds one shard's writes to the policy. */
export class Guard {
  /** How long it has spent on judging, in all. */
  spentMs = 0;
  #policy: Policy | null = null;

  constructor(private installed: PolicyEntry) {}

  /** The entry to journal, unless this revision or a later one is here already. It binds the very next command. */
  install({ revision, source }: Pick<PolicyEntry, "revision" | "source">): PolicyEntry | null {
    if (revision <= this.installed.revision) return null;
    this.#policy = null;
    return this.installed = { kind: "policy", revision, source };
  }

  /** Judges an event that has been decided, and is not in `draft` yet. */
  judge(change: LedgerEvent, draft: Draft): Denial | null {
    if (change.kind === "forget" || change.kind === "note") return null;
    if (this.installed.source === null && !concernsDefault(change)) return null;
    const { kind: action, actor, trust, space, subject, predicate } = change;
    const attempt: Attempt = { action, actor, trust, space, subject, predicate, tier: noTier };
    if (isWrite(change)) attempt.tier = change.state?.tier ?? noTier;
    else {
      const fact = draft.indexFor(subject).fact(change.factId);
      attempt.fact = fact && authorOf(fact.event);
    }
    const startedMs = performance.now();
    const verdict = this.#verdictOn(attempt, change, draft);
    this.spentMs += performance.now() - startedMs;
    if (verdict.allowed) return null;
    const what = isWrite(change) ? `${quote(predicate)} of ${quote(subject)}` : quote(change.factId);
    const refusal = refuse("policy_denied", `Cannot ${action} ${what}: ${explain(verdict)}`);
    return { attempt, policies: verdict.policies, refusal };
  }

  #verdictOn(attempt: Attempt, change: Change, draft: Draft): Verdict {
    try {
      this.#policy ??= Policy.of(this.installed.source ?? defaultSource);
    } catch (error) {
      return { allowed: false, policies: [], error: messageOf(error) };
    }
    return this.#policy.judge(attempt, (displaced) => gather(change, draft, displaced));
  }
}

function gather(change: Change, draft: Draft, displaced: Displaced): boolean {
  if (isWrite(change)) {
    if (change.timelineId === change.factId) return true;
    // Looking at entries costs as much as a write, and most timelines hold none that the policy asks about.
    const { any, attested, tiered } = displaced.wants;
    const sought = (attested ? traits.attested : 0) | (tiered ? traits.tiered : 0);
    if (!any && (draft.traitsOf(change) & sought) === 0) return true;
  }
  return findDisplaced(draft.indexFor(change.subject), change, {
    add: (entry) => displaced.add(authorOf(entry)),
    wanted: () => {
      const { any, attested, tiered } = displaced.wants;
      return any || tiered ? "any" : attested ? "attested" : "none";
    },
  });
}

/** Why a write is allowed or refused, as the end of a sentence. */
export function explain({ allowed, policies, error }: Verdict): string {
  const named = `the ${policies.length > 1 ? "policies" : "policy"} ${policies.slice(0, 5).map(quote).join(", ")}`;
  if (error !== undefined) return `${named.trimEnd()} could not be evaluated: ${error}`;
  if (policies.length === 0) return "no policy permits it";
  return `${named} ${allowed ? "permit" : "forbid"}${policies.length > 1 ? "" : "s"} it`;
}
