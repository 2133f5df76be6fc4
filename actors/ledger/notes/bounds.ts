export const noteBounds = {
  causesMax: 64,
  /** Notes in one causal chain, and a note's ancestors or children. */
  linkedItemsMax: 200,
  hitsDefault: 10,
  hitsMax: 100,
  queryCharsMax: 2_000,
  /** The distinct words of a query that count. */
  queryTermsMax: 64,
  termCharsMax: 64,
  snippetCharsMax: 240,

  recallNotesMax: 5,
  recallSnippetCharsMax: 1_000,
  recallEventsMax: 10,
  recallSlotsMax: 50,
} as const;
