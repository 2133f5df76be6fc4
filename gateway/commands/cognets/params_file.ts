import type { Json } from "../../../actors/json.ts";
import { quote } from "../../../actors/refusal.ts";
import { loadCsvParse } from "../../../deps.ts";
import { Failure, messageOf } from "../../../streams/failure.ts";
import { readTextFile } from "../../../streams/text_file.ts";
import { valueOf } from "../options.ts";

const delimiters = [",", ";", "\t", "|"];

type Row = { record: string[]; info: { lines: number } };

/**
 * Reads a table of settings. Its header is the first row with a column `body`, which holds exact ids, or `bodies`,
 * which holds globs. An empty cell sets nothing.
 */
export async function readParamsFile(path: string): Promise<{ bodies: string; values: Record<string, Json> }[]> {
  const cannot = `Cannot read the params in ${path}`;
  const text = await readTextFile(path, "the params in");
  const isKey = (cell: string): boolean => /^bod(y|ies)$/i.test(cell.trim());
  const lines = text.split(/\r\n|\r|\n/);
  const splitsToKey = (line: string, delimiter: string): boolean =>
    line.includes(delimiter) && line.split(delimiter).some((cell) => isKey(cell.replaceAll('"', "")));
  const headerAt = lines.findIndex((line) => delimiters.some((delimiter) => splitsToKey(line, delimiter)));
  const delimiter = delimiters.find((delimiter) => splitsToKey(lines[headerAt] ?? "", delimiter));
  if (!delimiter) throw new Failure(`${cannot}: no row names a column "body" beside a setting. Add such a header.`);

  const { parse } = await loadCsvParse();
  const options = { delimiter, trim: true, relax_column_count: true, relax_quotes: true, info: true };
  const rows: Row[] = await Array.fromAsync(parse(lines.slice(headerAt).join("\n"), options)).catch((error) => {
    throw new Failure(`${cannot}: ${messageOf(error)}.`);
  });
  const names = rows.shift()?.record ?? [];
  const key = names.findIndex(isKey);
  const rules = rows.flatMap(({ record, info }) => {
    const at = `${cannot}: line ${headerAt + info.lines}`;
    const cells = record.map((cell, i) => ({ name: names[i], cell, i })).filter(({ cell, i }) =>
      cell !== "" && i !== key
    );
    const body = record[key] ?? "";
    if (cells.length === 0 || isKey(body)) return [];
    if (body === "") throw new Failure(`${at} has settings but no body. Name one.`);
    const values = Object.fromEntries(cells.map(({ name, cell }) => {
      if (!name) {
        throw new Failure(`${at} has ${quote(cell)} in a column without a name. Name the column, or quote the value.`);
      }
      if (
        /^-?[1-9]\d{0,2}(,\d{3}|([.,' \u00a0\u202f]\d{3})+[.,]\d+|(['\u00a0\u202f ]\d{3})+)$/.test(cell) &&
        !/^-?\d+\.\d+$/.test(cell)
      ) {
        throw new Failure(
          `${at} has ${quote(cell)}, whose marks could mean two things. Write it with only a decimal point.`,
        );
      }
      return [
        name,
        valueOf(cell.replace(/^(-?\d+),(\d+)$/, "$1.$2").replace(/^(true|false)$/i, (word) => word.toLowerCase())),
      ];
    }));
    return [{ bodies: /ies$/i.test(names[key] ?? "") ? body : body.replaceAll(/[*?\\]/g, "\\$&"), values }];
  });
  if (rules.length === 0) throw new Failure(`${cannot}: it has a header but no settings.`);
  return rules;
}
