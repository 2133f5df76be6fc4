export interface Sentence {
  words: string;
  isQuestion: boolean;
  startsLine: boolean;
}

/** Stands for words that aren't the user's own. No value may hold it. */
const omitted = "\ufffc";

const closers = new Map(
  Array.from(['""', "''", "``", "“”", "‘'", "«»", "「」", "『』", "()", "（）"], ([a, b]) => [a, b]),
);
const isLetter = (char = ""): boolean => /[a-z0-9]/i.test(char);

/** The sentences of a turn, without code, quotations and asides. */
export function sentencesOf(turn: string): Sentence[] {
  // A full stop ends nothing in "Node.js" or "St. Louis".
  const parts = withoutQuotations(proseOf(turn)).split(/([!?。！？…\n]|(?<!\b(?:St|Mt|Dr|Mr|Mrs|Ms|[A-Z]))\.(?!\w))/);
  const sentences: Sentence[] = [];
  let startsLine = true;
  for (let i = 0; i < parts.length; i += 2) {
    const words = (parts[i] ?? "").replaceAll(/\s+/g, " ").trim();
    if (words !== "") sentences.push({ words, isQuestion: false, startsLine });
    startsLine = parts[i + 1] === "\n" || (startsLine && words === "");
    const last = sentences.at(-1);
    if (last && /[?？]/.test(parts[i + 1] ?? "")) last.isQuestion = true;
  }
  return sentences;
}

/** Leaves out Markdown's code blocks and quoted lines. */
function proseOf(turn: string): string {
  let fence: string | undefined;
  return turn.split(/\r\n?|\n/).filter((line) => {
    const mark = /`{3,}|~{3,}/.exec(line)?.[0];
    const isProse = fence === undefined && mark === undefined && !/^(?: {4}|\t| {0,3}>)/.test(line);
    if (fence === undefined) fence = mark;
    else if (mark?.startsWith(fence)) fence = undefined;
    return isProse;
  }).join("\n");
}

/** A quotation that is never closed runs to the end. */
function withoutQuotations(text: string): string {
  let [kept, closer]: [string, string | undefined] = ["", undefined];
  for (let i = 0; i < text.length; i++) {
    const char = text.charAt(i);
    const isApostrophe: boolean = char === "'" && isLetter(text[closer === undefined ? i - 1 : i + 1]);
    if (closer === undefined) {
      closer = isApostrophe ? undefined : closers.get(char);
      kept += closer === undefined ? char : omitted;
    } else if (char === closer && !isApostrophe) closer = undefined;
  }
  return kept;
}
