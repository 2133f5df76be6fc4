import { type DisplacedField, displacedFields, type Watched } from "./mentions.ts";
import { type Author, noTier } from "./schema.ts";

/** `context.displaced` as it is being gathered. It keeps only what the policy asks about. */
export class Displaced {
  #found: Partial<Record<DisplacedField, Set<string>>> | undefined;

  constructor(private readonly watched: Watched) {}

  add({ actor, trust, tier }: Author): void {
    this.#keep("actors", actor);
    this.#keep("trusts", trust);
    this.#keep("tiers", tier);
  }

  /** Whether even a claimed entry without a tier could still add to it. */
  get wantsAny(): boolean {
    return this.#lacksSome("actors") || this.#lacks("trusts", "claimed") || this.#lacks("tiers", noTier);
  }

  get wantsAttested(): boolean {
    return this.#lacks("trusts", "attested");
  }

  get wantsTiered(): boolean {
    return this.#lacksSome("tiers");
  }

  get isEmpty(): boolean {
    return this.#found === undefined;
  }

  toJSON(): Record<string, string[]> {
    return Object.fromEntries(displacedFields.map((field) => [field, [...this.#found?.[field] ?? []].sort()]));
  }

  #keep(field: DisplacedField, value: string): void {
    if (this.#lacks(field, value)) ((this.#found ??= {})[field] ??= new Set()).add(value);
  }

  #lacks(field: DisplacedField, value: string): boolean {
    return (this.watched[field]?.has(value) ?? true) && !this.#found?.[field]?.has(value);
  }

  #lacksSome(field: DisplacedField): boolean {
    return (this.#found?.[field]?.size ?? 0) < (this.watched[field]?.size ?? Infinity);
  }
}
