import { chinese } from "./chinese.ts";
import { english } from "./english.ts";
import type { Language, Statement } from "./language.ts";
import { sentencesOf } from "./sentences.ts";

/** A longer turn is mostly something pasted, and a longer sentence has more in it than these rules can weigh. */
const turnCharsMax = 4_000;
const sentenceCharsMax = 300;

/** People mix languages, so a warning in either counts for both. */
const languages = [english, chinese];
const shows = (sign: Exclude<keyof Language, "read">, text: string): boolean =>
  languages.some((language) => language[sign].test(text));

const clauseBreak = /[,;:，；：]| (?=(?:and|but) I\b|because )/i;

/** What a user's turn plainly says about where they live and what they like. In doubt, nothing. */
export function statementsIn(turn: string): Statement[] {
  if (turn.length > turnCharsMax) return [];
  const text = turn.replaceAll("’", "'");
  if (shows("pretence", text)) return [];
  const found: Statement[] = [];
  let [hasContext, mayBeIronic] = [false, false];
  for (const { words, isQuestion, startsLine } of sentencesOf(text)) {
    // Below a line that isn't understood there is often something pasted.
    if (shows("hearsay", words) || (hasContext && startsLine)) break;
    const isPlain = !isQuestion && words.length <= sentenceCharsMax && !shows("doubt", words);
    const stated = isPlain ? read(words) : [];
    // Irony needs something to be about: "Another fine. I love parking here."
    found.push(...stated.filter(({ says }) => says !== "likes" || !mayBeIronic));
    const isUnread = stated.length === 0 && !shows("opener", words);
    hasContext ||= isUnread;
    mayBeIronic ||= isUnread && !shows("request", words);
  }
  return found;
}

function read(sentence: string): Statement[] {
  const found: Statement[] = [];
  let isFramed = false;
  for (const clause of sentence.split(clauseBreak).map((each) => each.trim()).filter(Boolean)) {
    if (shows("opener", clause)) continue;
    const stated = languages.flatMap((language) => language.read(clause, found.length > 0));
    if (stated.length === 0 && shows("reversal", clause)) return [];
    // A clause that isn't understood may set the scene for the rest: "In the novel, I live in Rome".
    isFramed ||= stated.length === 0;
    if (!isFramed) found.push(...stated);
  }
  return found;
}
