import { bounds } from "./bounds.ts";

/** Text from a file, made safe for a one-line message. */
export function quote(text: string): string {
  return JSON.stringify(text.length > bounds.scalarCharsMax ? `${text.slice(0, bounds.scalarCharsMax)}…` : text);
}

/** Names from a file, for a one-line message. */
export function list(names: Iterable<string>): string {
  const all = [...names];
  const more = all.length - bounds.namesListedMax;
  return all.slice(0, bounds.namesListedMax).map(quote).join(", ") + (more > 0 ? ` and ${more} more` : "");
}
