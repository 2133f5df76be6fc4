import type { Json } from "../json.ts";
import { globMatcher } from "../names.ts";
import type { ParamsEntry } from "./record.ts";

interface Rule {
  matches: (body: string) => boolean;
  values: Map<string, { value: Json; order: number }>;
}

/** One cognet's settings. For each key, a body has the value from the last rule that matched it. */
export class ParamRules {
  /** Rules for one body are looked up, so that a table of thousands doesn't have to be searched. */
  readonly #exact = new Map<string, Rule>();
  readonly #globs = new Map<string, Rule>();
  #order = 0;

  add({ bodies, values }: ParamsEntry): void {
    const body = onlyMatch(bodies);
    const rule = (body === null ? this.#globs : this.#exact)
      .getOrInsertComputed(body ?? bodies, () => ({ matches: globMatcher(bodies), values: new Map() }));
    for (const [key, value] of Object.entries(values)) rule.values.set(key, { value, order: ++this.#order });
  }

  of(body: string): Record<string, Json> {
    const exact = this.#exact.get(body);
    const rules = [...this.#globs.values().filter(({ matches }) => matches(body)), ...exact ? [exact] : []];
    const settings = rules.flatMap(({ values }) => [...values]).sort(([, a], [, b]) => a.order - b.order);
    const latest = new Map(settings.map(([key, { value }]) => [key, value]));
    return Object.fromEntries([...latest].filter(([, value]) => value !== null));
  }
}

/** The one name that a glob without wildcards matches, or null if it has any. */
export function onlyMatch(glob: string): string | null {
  return /[*?]/.test(glob.replaceAll(/\\./gsu, "")) ? null : glob.replaceAll(/\\(.)/gsu, "$1");
}
