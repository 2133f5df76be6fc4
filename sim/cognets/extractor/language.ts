/** Something that a user has said of themselves. */
export interface Statement {
  says: "residence" | "likes" | "dislikes";
  value: string;
}

/** The rules of one language. Every pattern is tried on text of a bounded length, and none nests its repeats. */
export interface Language {
  /** Anywhere in a turn, this shows that none of it is meant: a joke, a game, or text to be worked on. */
  pretence: RegExp;
  /** From the sentence that has this on, the words may be someone else's. */
  hearsay: RegExp;
  /** A sentence that has this asks, supposes, plans, hedges or remembers. */
  doubt: RegExp;
  /** A sentence that has this asks for something, which is no ground for irony. */
  request: RegExp;
  /** A whole clause that changes nothing about what follows it, such as a greeting. */
  opener: RegExp;
  /** In a clause behind a statement, this may take it back. */
  reversal: RegExp;
  /** What a clause states, if the whole of it has a known form. */
  read(clause: string, followsStatement: boolean): Statement[];
}

/** A pattern for any of some words or phrases, which are given with `|` between them and may span lines. */
export function anyOf(choices: string): string {
  return `(?:${choices.trim().replaceAll(/\|\s+/g, "|")})`;
}
