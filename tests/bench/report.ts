import { median } from "./load.ts";
import { rows, type Target } from "./rows.ts";

/** Three digits are more than a benchmark can tell. */
export const rounded = (figure: number) => figure.toLocaleString("en-US", { maximumSignificantDigits: 3 });

/** The rows that were measured, as a Markdown table with a line for each target or ratio. */
export function report(samples: ReadonlyMap<string, number[]>) {
  const lines = Object.entries(rows).flatMap(([name, row]) => {
    const runs = samples.get(name);
    if (!runs) return [];
    const figure = median(runs);
    const own = (row.atLeast ?? row.atMost) === undefined ? [] : [["", ...judged(figure, row, ` ${row.unit}`)]];
    const ratios = (row.ratios ?? []).flatMap((target) => {
      const reference = samples.get(target.to);
      if (!reference) return [];
      const ratio = figure / median(reference);
      return [[`${rounded(ratio)}× ${target.to}`, ...judged(ratio, target, "×")]];
    });
    const range = runs.length > 1 ? `${rounded(Math.min(...runs))} to ${rounded(Math.max(...runs))}` : "";
    const [first = ["", "", ""], ...others] = [...own, ...ratios];
    return [
      [name, row.work, `${rounded(figure)} ${row.unit}`, range, ...first],
      ...others.map((cells) => ["", "", "", "", ...cells]),
    ];
  });
  const head = ["Row", "Work", "Median", "Range", "Ratio", "Target", "Result"];
  const widths = head.map((title, i) => Math.max(title.length, ...lines.map((cells) => cells[i]!.length)));
  return [head, widths.map((width) => "-".repeat(width)), ...lines]
    .map((cells) => `| ${cells.map((cell, i) => cell.padEnd(widths[i]!)).join(" | ")} |`).join("\n");
}

function judged(figure: number, { atLeast, atMost }: Target, unit: string) {
  const bound = atLeast ?? atMost;
  if (bound === undefined) return ["", ""];
  const [sign, isMet] = atLeast === undefined ? ["≤", figure <= bound] : ["≥", figure >= bound];
  return [`${sign} ${bound.toLocaleString("en-US")}${unit}`, isMet ? "met" : "missed"];
}
