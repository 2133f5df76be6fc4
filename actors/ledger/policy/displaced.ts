import { type DisplacedField, displacedFields, type Watched } from "./mentions.ts";
import { type Author, noTier } from "./schema.ts";

/** `context.displaced` as it is being gathered. It keeps only what the policy asks about. */
export class Displaced {
  readonly #found: Record<DisplacedField, Set<string>> = { actors: new Set(), trusts: new Set(), tiers: new Set() };

  constructor(private readonly watched: Watched) {}

  add({ actor, trust, tier }: Author): void {
    if (this.#lacks("actors", actor)) this.#found.actors.add(actor);
    if (this.#lacks("trusts", trust)) this.#found.trusts.add(trust);
    if (this.#lacks("tiers", tier)) this.#found.tiers.add(tier);
  }

  /** Which entries could still add to it: any, or only the attested ones and those with a tier, or none. */
  get wants(): { any: boolean; attested: boolean; tiered: boolean } {
    return {
      any: this.#lacksSome("actors") || this.#lacks("trusts", "claimed") || this.#lacks("tiers", noTier),
      attested: this.#lacks("trusts", "attested"),
      tiered: this.#lacksSome("tiers"),
    };
  }

  toJSON(): Record<string, string[]> {
    return Object.fromEntries(displacedFields.map((field) => [field, [...this.#found[field]].sort()]));
  }

  get isEmpty(): boolean {
    return displacedFields.every((field) => this.#found[field].size === 0);
  }

  #lacks(field: DisplacedField, value: string): boolean {
    return (this.watched[field]?.has(value) ?? true) && !this.#found[field].has(value);
  }

  #lacksSome(field: DisplacedField): boolean {
    return this.#found[field].size < (this.watched[field]?.size ?? Infinity);
  }
}
