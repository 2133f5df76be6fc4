/** Which of a write's inputs a policy looks at. The others needn't be worked out, and don't split its cache. */

import type { PolicyJson } from "../../../deps.ts";

export const displacedFields = ["actors", "trusts", "tiers"] as const;

export type DisplacedField = typeof displacedFields[number];

/** For each field of `context.displaced`, the values that a policy asks about, or null if any may matter. */
export type Watched = Record<DisplacedField, Set<string> | null>;

type TreeNode = Record<string, unknown>;

export class Mentions {
  readonly watched: Watched = { actors: new Set(), trusts: new Set(), tiers: new Set() };
  /** It could tell that `context.displaced` was left out without failing for the lack of it. */
  probesDisplaced = false;
  readonly #paths = new Set<string>();

  constructor(trees: readonly PolicyJson[]) {
    for (const { principal, conditions } of trees) {
      if (principal.op !== "All") this.#paths.add("principal");
      this.#visit(conditions);
    }
    for (const field of displacedFields) if (this.has(`context.displaced.${field}`)) this.watched[field] = null;
    this.probesDisplaced ||= this.#paths.has("context");
  }

  /** Whether it reads `path`, such as `resource.space`, or a part of it, or something that holds it. */
  has(path: string): boolean {
    return this.#paths.values().some((read) => `${path}.`.startsWith(`${read}.`) || read.startsWith(`${path}.`));
  }

  #visit(tree: unknown): void {
    if (!isNode(tree)) return;
    const path = pathOf(tree);
    if (path !== null) return void this.#paths.add(path);
    if (this.#notePresence(tree.has) || this.#noteSearch(tree.contains ?? tree.containsAny ?? tree.containsAll)) return;
    for (const part of Object.values(tree)) this.#visit(part);
  }

  /** `context has fact` reads that attribute, and not all of the context. */
  #notePresence(test: unknown): boolean {
    if (!isNode(test) || pathOf(test.left) === null || !("attr" in test)) return false;
    const path = [pathOf(test.left), test.attr].flat().join(".");
    this.#paths.add(path);
    this.probesDisplaced ||= path.startsWith("context.displaced");
    return true;
  }

  /** `context.displaced.tiers.contains("user")` can't tell whether any other tier is there. */
  #noteSearch(search: unknown): boolean {
    if (!isNode(search) || !isNode(search.right)) return false;
    const field = displacedFields.find((field) => pathOf(search.left) === `context.displaced.${field}`);
    const sought: unknown[] = Array.isArray(search.right.Set) ? search.right.Set : [search.right];
    const values = sought.map((each) => isNode(each) ? each.Value : null);
    if (!field || !values.every((value) => typeof value === "string")) return false;
    for (const value of values) this.watched[field]?.add(value);
    return true;
  }
}

/** `context.fact.tier` for the tree of that expression, and null for anything but a variable and its attributes. */
export function pathOf(tree: unknown): string | null {
  if (!isNode(tree)) return null;
  if (typeof tree.Var === "string") return tree.Var;
  const access = tree["."];
  if (!isNode(access)) return null;
  const owner = pathOf(access.left);
  return owner === null ? null : `${owner}.${access.attr}`;
}

/** Every object and array in a tree. */
export function nodesOf(tree: unknown): { node: TreeNode; depth: number }[] {
  const nodes = isNode(tree) ? [{ node: tree, depth: 0 }] : [];
  for (const { node, depth } of nodes) {
    for (const part of Object.values(node)) if (isNode(part)) nodes.push({ node: part, depth: depth + 1 });
  }
  return nodes;
}

function isNode(tree: unknown): tree is TreeNode {
  return typeof tree === "object" && tree !== null;
}
