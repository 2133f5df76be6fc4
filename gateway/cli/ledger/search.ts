import type { SearchResult } from "../../../actors/ledger/search/requests.ts";
import { type Command, Option } from "../../../deps.ts";
import { safeJson } from "../../../streams/base/text.ts";
import { callNode, clientCommand, fieldsIn, type FlagsFor } from "../options.ts";
import { printError, printJson, printTable } from "../terminal.ts";
import { instant, integer } from "../values.ts";
import { lineOf } from "./notes_shared.ts";

export function addSearch(program: Command): void {
  clientCommand(program, "search <words...>", "show the facts and notes that best match a question or some words")
    .option("--subject <subject>", "only this subject")
    .option("--subjects <glob>", "only the subjects that match")
    .option("--space <space>", "only this space")
    .addOption(new Option("--kind <kind>", "only facts, or only notes").choices(["fact", "note"]))
    .addOption(new Option("--trust <trust>", "only what has this trust").choices(["attested", "claimed"]))
    .option("--valid-at <time>", "facts that are true at this time (default: --tx-at)", instant)
    .option("--tx-at <time>", "as known at this time (default: now)", instant)
    .option("--limit <n>", "at most this many (default: 10)", integer(1))
    .action(async (words: string[], flags: FlagsFor<"search">) => {
      const answer = await callNode(flags, "search", { ...fieldsIn(flags), query: words.join(" ") });
      if (answer.warning) printError(answer.warning);
      if (flags.json) printJson(answer);
      else printResults(answer.results);
    });
}

function printResults(results: SearchResult[]): void {
  if (results.length === 0) return printError("Nothing was found.");
  const hasSpaces = results.some(({ space }) => space !== "default");
  printTable(
    ["SCORE", "KIND", "SUBJECT", ...hasSpaces ? ["SPACE"] : [], "NAME", "WHAT"],
    results.map((result) => {
      const what = result.kind === "fact" ? [result.predicate, safeJson(result.value)] : [result.name, lineOf(result)];
      return [result.score.toFixed(2), result.kind, result.subject, ...hasSpaces ? [result.space] : [], ...what];
    }),
  );
}
