import { aggregates } from "../../../actors/runtime/step_totals.ts";
import { type Command, Option } from "../../../deps.ts";
import { check } from "../../../streams/base/fields.ts";
import { isRefusal } from "../../../streams/base/refusal.ts";
import { resolveTimes } from "../../api/relative_times.ts";
import type { OutputOf } from "../../client/api.ts";
import type { Series } from "../../client/client.ts";
import { apiOf, clientCommand, either, fieldsIn, type FlagsFor, type Given, pageSize, UsageError } from "../options.ts";
import { type TableFlags, withTableFlags, writeTable } from "../table_output.ts";
import { printError, printJson, printTable } from "../terminal.ts";
import { instant, integer } from "../values.ts";

type Flags = FlagsFor<"readSeries"> & TableFlags;
type Page = OutputOf<"readSeries">;

export function addSeries(program: Command): void {
  const description = "show beliefs or readings in even steps of time";
  withTableFlags(clientCommand(program, "series [subject] [predicate]", description))
    .option("--subject <subject>", "the same as the first argument")
    .option("--subjects <glob>", "all subjects that match; the only argument is then the predicate")
    .option("--predicate <predicate>", "the same as the second argument")
    .option("--space <space>", "only this space")
    .option("--timeline-id <id>", "only this timeline; default is the one that set writes")
    .option("--body <body>", "this body's readings, in place of beliefs")
    .option("--bodies <glob>", "those of all bodies that match")
    .option("--channel <channel>", "the channel of the readings")
    .option("--component <label>", "which of a reading's values: a label, or a place from 0")
    .option("--unit <unit>", "skip the readings in any other unit")
    .option("--hold <duration>", "for an integral: how long a reading stands if no other follows (default: 1h)")
    .requiredOption("--from <time>", "from this time, such as now-7d; a date begins in --tz", asWritten)
    .option("--to <time>", "up to this time", asWritten, "now")
    .requiredOption("--step <step>", "such as 15m, 1h, 1d or 1mo")
    .option("--tz <zone>", "the zone whose days and months count (default: UTC)")
    .addOption(new Option("--agg <agg>", "what to make of each step").choices(aggregates).default("mean"))
    .addOption(new Option("--across <how>", "combine the series into one").choices(["sum", "mean", "min", "max"]))
    .addOption(new Option("--trust <trust>", "leave out all that is only claimed").choices(["attested"]))
    .option("--tx-at <time>", "as known at this time (default: now)", asWritten)
    .option("--limit <n>", "at most this many series", integer(1))
    .action(showSeries);
}

/** The node reads it, since a date depends on the zone. */
function asWritten(text: string): string {
  instant(text);
  return text;
}

async function showSeries(first: Given, second: Given, flags: Flags): Promise<void> {
  const { csv, parquet, ...fields } = fieldsIn(flags);
  const [subject, predicate] = flags.subjects !== undefined && second === undefined
    ? [undefined, first]
    : [first, second];
  const query = {
    ...fields,
    subject: either("subject", flags.subject, subject),
    predicate: either("predicate", flags.predicate, predicate),
    limit: pageSize(flags),
  };
  await checkUsage(query);
  const pages = upTo(flags.limit, (await apiOf(flags)).pages("readSeries", query));
  if (csv || parquet) return await writeTable("readSeries", pages, flags);
  const all = await Array.fromAsync(pages);
  const series = all.flatMap((page) => page.series);
  if (flags.json) printJson({ ...all.at(-1), series });
  else if (series.length === 0) printError("No series.");
  else printSeries(series, flags.tz);
}

/** Flags that don't fit together are wrong usage, and need no node to say so. */
async function checkUsage(query: object): Promise<void> {
  const { seriesRequest } = await import("../../api/operations/series/request.ts");
  const { request } = resolveTimes(seriesRequest, query, Date.now());
  const checked = check(seriesRequest, request, "read the series", "the command");
  if (isRefusal(checked)) throw new UsageError(`${checked.message}.`);
}

async function* upTo(limit = Infinity, pages: AsyncIterable<Page>): AsyncGenerator<Page> {
  for await (const page of pages) {
    // A cursor would go on behind the series that are cut off here.
    yield page.series.length > limit ? { ...page, series: page.series.slice(0, limit), cursor: null } : page;
    if ((limit -= page.series.length) <= 0) return;
  }
}

function printSeries(series: Series[], tz: string | undefined): void {
  const local = (time: string): string =>
    tz === undefined ? time : Temporal.Instant.from(time).toString({ timeZone: tz });
  const rows = series.flatMap(({ name, points }) =>
    points.map(({ time, value, coverage }) => [
      name,
      local(time),
      value === null ? "-" : String(Number(value.toPrecision(12))),
      // Never rounded up, so 100% means that nothing is missing.
      `${Math.floor(coverage * 1000) / 10}%`,
    ])
  );
  printTable(["NAME", "TIME", "VALUE", "COVERAGE"], rows);
  const skipped = series.flatMap(({ points }) => points).filter((point) => point.skipped).length;
  if (skipped > 0) {
    printError(`Values that are no numbers, or in another unit, were left out of ${skipped} of the steps.`);
  }
}
