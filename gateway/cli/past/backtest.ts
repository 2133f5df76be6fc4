import type { Command } from "../../../deps.ts";
import type { Json } from "../../../streams/base/json.ts";
import { count, safeJson } from "../../../streams/base/text.ts";
import type { OutputOf } from "../../client/api.ts";
import { apiOf, clientCommand, fieldsIn, type FlagsFor } from "../options.ts";
import { print, printError, printJson, printTable } from "../terminal.ts";
import { instant, nonNegative, settings } from "../values.ts";
import { roughly, withProgress } from "./progress.ts";
import { callServicesOption } from "./recompute.ts";

type Flags = FlagsFor<"backtest"> & { param?: Record<string, Json> };

export function addBacktest(program: Command): void {
  const summary = "run other code or settings on the node's history, and show what differs; exits with 1 if anything";
  clientCommand(program, "backtest <dir>", summary)
    .option("--cognet <name>", "the deployed cognet whose place it takes (default: its own name)")
    .option("--bodies <glob>", "the bodies (default: those that the cognet runs on)")
    .option("--from <time>", "the start of the period (default: the beginning)", instant)
    .option("--to <time>", "its end, which is not in it", instant)
    .option("--param <key=value>", "a setting for every body, in place of the recorded one; repeatable", settings)
    .option("--tolerance <n>", "how far apart two numbers may be and still be the same", nonNegative)
    .addOption(callServicesOption())
    .action(run);
}

async function run(dir: string, flags: Flags): Promise<void> {
  const { param: params = {}, ...fields } = fieldsIn(flags);
  const { buildCognet } = await import("../../../actors/cognet/deploy/bundle.ts");
  const [api, build] = await Promise.all([apiOf(flags), buildCognet(dir)]);
  const report = await withProgress(api, "backtest", api.call("backtest", { ...build, ...fields, params }));
  const differing = report.bodies.filter(({ differs }) => differs);
  if (differing.length > 0 || report.parked > 0) Deno.exitCode = 1;
  if (!report.deployed) {
    printError(
      `No cognet called ${report.cognet} is deployed, so all that it does is new. To compare it with one, give --cognet.`,
    );
  }
  if (report.parked > 0) printError(`${count(report.parked, "tick")} failed. The first: ${report.firstParked}`);
  if (flags.json) return printJson(report);
  const all = count(report.bodies.length, "body", "bodies");
  if (differing.length === 0) return print(`No difference on ${all}.`);
  print(`${differing.length} of ${all} ${differing.length === 1 ? "differs" : "differ"}, the worst first:`);
  printTable(["BODY", "OUTPUTS", "BELIEFS THAT DIFFER", "FIRST AT", "FIRST DIFFERENCE"], differing.map(bodyRow));
  printError("The readings are taken as given, though other commands would have changed them.");
}

function bodyRow({ body, outputs, beliefs, first }: OutputOf<"backtest">["bodies"][number]): string[] {
  const lengths = beliefs.map(({ predicate, differingMs }) => `${predicate} ${roughly(differingMs)}`).join(", ");
  const what = first && `${first.predicate ?? "output"}: ${safeJson(first.before)} -> ${safeJson(first.after)}`;
  return [body, `${outputs.before} -> ${outputs.after}`, lengths || "-", first?.time ?? "-", what ?? "-"];
}
