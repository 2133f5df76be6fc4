import { chinese } from "./chinese.ts";
import { english } from "./english.ts";
import type { Statement } from "./language.ts";
import { sentencesOf } from "./sentences.ts";

/** A longer turn is mostly something pasted, and a longer sentence has more in it than these rules can weigh. */
const turnCharsMax = 4_000;
const sentenceCharsMax = 300;

/** People mix languages, so a warning in either counts for both. */
const languages = [english, chinese];
const shows = (sign: "pretence" | "hearsay" | "doubt" | "opener" | "reversal", text: string): boolean =>
  languages.some((language) => language[sign].test(text));

const clauseBreak = /[,;:，；：]| (?=(?:and|but|because) I\b)/i;

/** What a user's turn plainly says about where they live and what they like. In doubt, nothing. */
export function statementsIn(turn: string): Statement[] {
  if (turn.length > turnCharsMax) return [];
  const text = turn.replaceAll("’", "'");
  if (shows("pretence", text)) return [];
  const found: Statement[] = [];
  for (const { words, isQuestion } of sentencesOf(text)) {
    if (shows("hearsay", words)) break;
    if (!isQuestion && words.length <= sentenceCharsMax && !shows("doubt", words)) found.push(...read(words));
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
