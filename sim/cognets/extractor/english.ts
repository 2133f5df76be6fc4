import { anyOf, type Language, type Statement } from "./language.ts";
import { englishPlaces } from "./places.ts";

const word = (choices: string): RegExp => new RegExp(`\\b${anyOf(choices)}\\b`, "i");
const form = (pattern: string): RegExp => new RegExp(`^(?:${opener} ){0,2}${pattern}$`, "i");

const opener = anyOf(`hi|hello|hey|hi there|thanks|thank you|ok|okay|yes|yeah|no|well|so|oh|ugh|also|and|but|because|
  anyway|actually|honestly|personally|frankly|to be honest|by the way|btw|fyi|for context|for the record|update|
  quick update|good news|big news|just so you know|these days|nowadays|now|remember|remember that|note that`);
const adverbs =
  "(?:(?:really|absolutely|truly|also|still|just|now|currently|recently|finally|actually|quite|do) ){0,2}";
const lately = anyOf(
  `yesterday|today|recently|(?:last|this) (?:week|weekend|month|year|spring|summer|autumn|fall|winter)|
  (?:a|a few|a couple of|two|three|four|five|six|\\d) (?:days?|weeks?|months?) ago`,
);
const ending = anyOf(`now|these days|nowadays|too|as well|a lot|so much|very much|at all|anymore|any more|for work|
  for good|with my \\w+|${lately}`);
const endings = `(?: ${ending}){0,2}`;

const lives = form(
  `I(?: ${adverbs}live|(?:'m| am) ${adverbs}(?:living|based)|(?:'ve| have) been living) in (.+?)${endings}`,
);
const moved = form(
  `(?:${lately} )?(?:(?:I|we)(?:'ve| have)?|just) ${adverbs}(?:moved|relocated)(?: back)?(?: from [^ ]+(?: [^ ]+)?)? to (.+?)${endings}`,
);
const likes = form(`I(?: ${adverbs}(?:like|love|enjoy|adore)|(?:'m| am) a (?:big |huge )?fan of) (.+?)${endings}`);
const favourite = form(
  "my favou?rite (?:food|dish|drink|fruit|colou?r|band|book|film|movie|game|sport|season) is (.+)",
);
const dislikes = form(
  `I(?: ${adverbs}(?:hate|dislike|detest|loathe|(?:don't|dont|do not) (?:really )?(?:like|enjoy)|(?:can't|cannot) stand)|` +
    `(?:'m| am) not a (?:big )?fan of) (.+?)${endings}`,
);

/** Words that point at something else, say too little, or show that more than a name follows. */
const notOfAThing = word(
  `i|me|my|mine|myself|you|your|yours|u|ya|he|him|his|she|her|hers|it|its|we|us|our|they|them|their|
  this|that|these|those|here|there|one|ones|both|either|neither|all|some|any|none|each|every|other|others|another|such|same|
  (?:some|any|every|no)(?:thing|one|body)|stuff|things?|ideas?|options?|answers?|suggestions?|versions?|approach|way|lot|lots|
  what|whatever|how|when|where|who|which|why|a|an|the|to|of|in|on|at|for|from|with|without|about|as|than|like|or|but|so|
  not|no|never|only|less|more|most|much|better|best|too|very|is|are|was|were|be|being|am|has|have|having|do|does|did|
  likes|loves?|hates?|enjoys?|prefers?|people|sometimes|today|tonight|again|though|\\w+ly(?<!family|italy|jelly)`,
);
const pairs = /^(?:fish and chips|mac and cheese|rock and roll|salt and vinegar|gin and tonic|drum and bass)$/i;

export const english: Language = {
  pretence: new RegExp(
    `[😂🤣😜😉🙃🙄]|/s\\b|[.…] ?not[.!]|\\b${
      anyOf(`lol|lmao|haha\\w*|jk|kidding|joking|joke|sarcas\\w+|yeah right|as if|said no one|april fools?|pretend\\w*|
        imagine|suppose|assume|hypothetical\\w*|role-?play\\w*|character|persona|story|novel|poem|lyrics|dream\\w*|
        translat\\w+|proofread|rewrite|rephrase|grammar|sentences?|example|repeat after|lie|lied|lying|not true|not really|
        scratch that|never mind|i wish`)
    }\\b`,
    "i",
  ),
  hearsay: new RegExp(
    `(?<!^${opener})[:：]|\\b${
      anyOf(
        "said|says|say|wrote|writes|told|tells|texted|asked|quote|according to|message|e-?mail|letter|review|comment|post|bio",
      )
    }\\b`,
    "i",
  ),
  doubt: word(`if|unless|whether|would|could|might|maybe|perhaps|probably|wish|hope|guess|think|used to|once|until|
    back then|right$|kind of|sort of|temporarily`),
  request: word("please|recommend|suggest|help|find|can you"),
  opener: new RegExp(`^${opener}$`, "i"),
  reversal:
    /n't\b|\b(?:not|never|no|nope|then|but|only|except|though|although|back|left|wait|mean|or|when|in my|in the)\b/i,

  read(words: string): Statement[] {
    const clause = words.replace(/ ?\p{Extended_Pictographic}[\p{Extended_Pictographic}\ufe0f ]*$/u, "");
    const name = (lives.exec(clause) ?? moved.exec(clause))?.[1] ?? "";
    // People also move to Linux and live in Excel, so a place must be one that is known.
    const place = englishPlaces.get(name.toLowerCase().replace(/^the /, ""));
    if (place !== undefined) return [{ says: "residence", value: place }];
    return [
      ...thingsIn((likes.exec(clause) ?? favourite.exec(clause))?.[1]).map((value): Statement => ({
        says: "likes",
        value,
      })),
      ...thingsIn(dislikes.exec(clause)?.[1]).map((value): Statement => ({ says: "dislikes", value })),
    ];
  },
};

function thingsIn(phrase?: string): string[] {
  if (phrase === undefined) return [];
  const things = pairs.test(phrase) ? [phrase] : phrase.split(" and ");
  // Behind an "and", more words may be a clause of their own: "and Sam agrees".
  const isList = things.slice(1).every((thing) => !/^\p{Lu}\S* \p{Ll}| .* /u.test(thing));
  return isList && things.every(isThing) ? things : [];
}

function isThing(phrase: string): boolean {
  // "The Beatles" names something, while "the ending" points at something.
  const name = phrase.replace(/^the (?=\p{Lu})/u, "");
  return /^\p{L}[\p{L}\d+#.-]+(?: \p{L}[\p{L}\d-]+){0,2}$/u.test(name) && !notOfAThing.test(name);
}
