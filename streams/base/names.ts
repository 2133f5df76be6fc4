import { byteLength } from "./format.ts";
import { limits } from "./limits.ts";

/** Whether text may name something: 1 to 512 bytes of well-formed Unicode, without NUL. */
export function isName(text: string): boolean {
  return text !== "" && !isTooLongForName(text) && text.isWellFormed() && !text.includes("\0");
}

export function isTooLongForName(text: string): boolean {
  // A UTF-16 unit takes three bytes at most, so most names need no counting.
  return text.length * 3 > limits.nameBytesMax && byteLength(text) > limits.nameBytesMax;
}

/** Orders text by code point, as SQLite does, so that pages from several shards merge in one order. */
export function compareText(a: string, b: string): number {
  if (a === b) return 0;
  let i = 0;
  while (i < a.length && a[i] === b[i]) i++;
  return (a.codePointAt(i) ?? -1) - (b.codePointAt(i) ?? -1);
}

/** A test for names against a glob: `*` is any run of characters, `?` is any one, and `\` makes the next literal. */
export function globMatcher(glob: string): (name: string) => boolean {
  const prefix = globPrefix(glob);
  if (glob === `${prefix}*`) return (name) => name.startsWith(prefix);
  const tokens = tokensOf(glob);
  return (name) => name.startsWith(prefix) && matches(tokens, [...name]);
}

/** Whether all that `glob` can match is plainly matched by one of `outer` too. */
export function isGlobWithin(glob: string, outer: readonly string[]): boolean {
  const standIns = new Map([["*", anyRun], ["?", anyOne]]);
  const characters = tokensOf(glob).map((token) => standIns.get(token) ?? token.replace(/^\\(?=.)/su, ""));
  return outer.some((each) => matches(tokensOf(each), characters));
}

/** These stand for wildcards among a name's characters. */
const [anyRun, anyOne] = ["any run", "any one"];

function tokensOf(glob: string): string[] {
  return glob.match(/\\.|./gsu) ?? [];
}

/** Going back only to the last star keeps this quadratic at worst, where a regular expression could run for ever. */
function matches(tokens: readonly string[], characters: readonly string[]): boolean {
  let [at, token, star, starAt] = [0, 0, -1, 0];
  while (at < characters.length) {
    const [wanted, character] = [tokens[token], characters[at]];
    if (wanted === "*") [star, starAt] = [token++, at];
    else if (wanted === "?" ? character !== anyRun : wanted === character || wanted === `\\${character}`) {
      [at, token] = [at + 1, token + 1];
    } else if (star >= 0) [at, token] = [++starAt, star + 1];
    else return false;
  }
  return tokens.slice(token).every((rest) => rest === "*");
}

/** A test for the names that hold `part`, in any letter case. */
export function partMatcher(part = ""): (name: string) => boolean {
  const lower = part.toLowerCase();
  return (name) => name.toLowerCase().includes(lower);
}

/** What every name that matches a glob starts with. */
export function globPrefix(glob: string): string {
  return /^[^*?\\]*/.exec(glob)?.[0] ?? "";
}

/** A test for names against several globs, of which one is enough. With no list, every name passes. */
export function anyGlobMatcher(globs: readonly string[] = ["*"]): (name: string) => boolean {
  const literals = new Set(globs.map(onlyMatch));
  const matchers = globs.filter((glob) => onlyMatch(glob) === null).map(globMatcher);
  return (name) => literals.has(name) || matchers.some((matches) => matches(name));
}

/** The glob that matches only this name. */
export function literalGlob(name: string): string {
  return name.replaceAll(/[*?\\]/g, "\\$&");
}

/** The one name that a glob without wildcards matches, or null if it has any. */
export function onlyMatch(glob: string): string | null {
  if (!/[*?\\]/.test(glob)) return glob;
  return /[*?]/.test(glob.replaceAll(/\\./gsu, "")) ? null : glob.replaceAll(/\\(.)/gsu, "$1");
}
