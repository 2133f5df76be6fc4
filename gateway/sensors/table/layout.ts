import { roleOf } from "../field_name.ts";
import { isNumber } from "../number.ts";
import { type DateOrder, isTimeOfDay } from "../time/calendar.ts";
import type { SampledColumn } from "../time/columns.ts";
import { isDate, isLikelyEpoch } from "../time/parse.ts";
import { bracketedUnit, isUnit } from "../unit.ts";
import type { HeadRow } from "./head.ts";

export interface Column extends SampledColumn {
  unit?: string;
  isRowNumber: boolean;
}

export interface Layout {
  columns: Column[];
  headerLine?: number;
  firstLine: number;
  /** A row with fewer cells than this has lost some. */
  cellsMin: number;
  /** From a pattern above the dates, such as `DD.MM.YYYY`. */
  dateOrder?: DateOrder;
}

/** Tells a table's titles, header and units from its data. There is no layout if there is no data. */
export function findLayout(rows: HeadRow[]): Layout | undefined {
  const key = keyColumn(rows);
  if (!key) return;
  const start = dataStart(rows, key.holds);
  const sample = rows.slice(start).filter(key.holds);
  const header = findHeader(rows.slice(0, start), key.at, median(sample.map(({ cells }) => filled(cells).length)));

  // Below the header, whatever has a number is data, even if its time is damaged.
  const below = rows.slice(header ? rows.indexOf(header) + 1 : start);
  const first = below.findIndex((row) => key.holds(row) || (row.cells.some(isNumber) && !isUnitsRow(row, key.at)));
  const notes = below.slice(0, first);
  const units = notes.findLast((row) => isUnitsRow(row, key.at));

  const width = median(sample.map(({ cells }) => cells.length));
  const gap = header && unnamedColumn(header, sample, key.at);
  const align = ({ cells }: HeadRow): string[] => gap === undefined ? cells : cells.toSpliced(gap, 0, "");
  const given = header ? align(header) : Array.from({ length: width }, () => "");
  const unitCells = units ? align(units) : [];
  const columns = uniqueNames(given).map((name, at): Column => ({
    name,
    cells: filled(sample.map(({ cells }) => cells[at] ?? "")),
    unit: unitIn(unitCells[at] ?? "") ?? bracketedUnit(name),
    isRowNumber: at === 0 && !!header && /^(?:|#|index|row|no\.?|unnamed: 0)$/i.test(given[0] ?? "") && counts(sample),
  }));

  const needed = Math.min(width, header ? usedWidth(given) : width);
  const short = sample.filter(({ cells }) => cells.length < needed).length;
  return {
    columns,
    headerLine: header?.line,
    firstLine: below[first]?.line ?? 1,
    // Some programs leave out the empty cells that end a row.
    cellsMin: short > 1 && short * 10 > sample.length ? 0 : needed,
    dateOrder: declaredOrder([header, ...notes].map((row) => row?.cells[key.at]).join(" ")),
  };
}

/** The column that best tells data from the rest: one of dates, or else of epoch times, or else of numbers. */
function keyColumn(rows: HeadRow[]): { at: number; holds: (row: HeadRow) => boolean } | undefined {
  const keys = [isDate, isLikelyEpoch, isNumber].map((test) => {
    const tally: number[] = [];
    for (const { cells } of rows) cells.forEach((cell, at) => tally[at] = (tally[at] ?? 0) + Number(test(cell)));
    const count = Math.max(0, ...tally);
    const at = tally.indexOf(count);
    return { at, count, holds: ({ cells }: HeadRow): boolean => test(cells[at] ?? "") };
  });
  const best = Math.max(...keys.map(({ count }) => count));
  return keys.find(({ count }) => count * 3 > best);
}

/** A title may have a date in the key column too, so the data starts with the run that holds a typical row. */
function dataStart(rows: HeadRow[], isKeyed: (row: HeadRow) => boolean): number {
  const numbers = ({ cells }: HeadRow): number => cells.filter(isNumber).length;
  const typical = median(rows.filter(isKeyed).map(numbers));
  const inside = rows.findIndex((row) => isKeyed(row) && numbers(row) >= typical);
  return rows.slice(0, inside).findLastIndex((row) => !isKeyed(row)) + 1;
}

/** The row that names the most columns differently. Of equals, the one nearest to the data. */
function findHeader(above: HeadRow[], key: number, dataCells: number): HeadRow | undefined {
  const scoreOf = ({ cells }: HeadRow): number => {
    const names = [...new Set(filled(cells))];
    const words = names.filter((name) => /\p{L}/u.test(name) && !isNumber(name) && !isDate(name));
    const namesTime = cells.some((cell) => roleOf(cell) === "time");
    const isTitle = usedWidth(cells) < 2 || (!namesTime && filled(cells).length * 2 < dataCells);
    const isData = words.length === 0 || (/^\d/.test(cells[key] ?? "") && cells.some(isNumber));
    if (isTitle || isData) return 0;
    return names.length + words.filter((word) => unitIn(word) === undefined).length + (namesTime ? 2 : 0);
  };
  const scores = above.map(scoreOf);
  return above[scores.lastIndexOf(Math.max(1, ...scores))];
}

/** Where a header that is one name short lacks it: at R's row numbers, or at a time of day cut from its date. */
function unnamedColumn(header: HeadRow, sample: HeadRow[], key: number): number | undefined {
  if (median(sample.map(({ cells }) => usedWidth(cells))) !== usedWidth(header.cells) + 1) return;
  if (header.cells.length >= median(sample.map(({ cells }) => cells.length))) return;
  if (counts(sample) && !isLikelyEpoch(sample[0]?.cells[0] ?? "")) return 0;
  if (sample.every(({ cells }) => isTimeOfDay(cells[key + 1] ?? ""))) return key + 1;
}

function counts(sample: HeadRow[]): boolean {
  const firsts = sample.map(({ cells }) => cells[0] ?? "");
  return firsts.every((cell) => /^\d+$/.test(cell)) && new Set(firsts).size * 2 > firsts.length;
}

function isUnitsRow({ cells }: HeadRow, key: number): boolean {
  const others = filled(cells.toSpliced(key, 1));
  return others.length > 0 && others.filter(unitIn).length * 2 >= others.length && !/^\d/.test(cells[key] ?? "");
}

function unitIn(cell: string): string | undefined {
  return isUnit(cell) ? cell : /^[[(]/.test(cell) ? bracketedUnit(cell) : undefined;
}

function uniqueNames(given: string[]): string[] {
  const taken = new Set<string>();
  return given.map((cell, at) => {
    const wanted = (at === 0 ? cell.replace(/^# */, "") : cell).replace(/\s+/g, " ").normalize() || `column${at + 1}`;
    let name = wanted;
    while (taken.has(name)) name = `${name}_${at + 1}`;
    taken.add(name);
    return name;
  });
}

function declaredOrder(text: string): DateOrder | undefined {
  return /\bdd?[-/.]mm?[-/.]yy/i.test(text) ? "dmy" : /\bmm?[-/.]dd?[-/.]yy/i.test(text) ? "mdy" : undefined;
}

function filled(cells: string[]): string[] {
  return cells.filter((cell) => cell !== "");
}

function usedWidth(cells: string[]): number {
  return cells.findLastIndex((cell) => cell !== "") + 1;
}

function median(numbers: number[]): number {
  return numbers.toSorted((a, b) => a - b)[numbers.length >> 1] ?? 0;
}
