import type { Command } from "../../../deps.ts";
import { apiOf, callNode, clientCommand, type ClientFlags, type FlagsFor, UsageError } from "../options.ts";
import { valueOf } from "../../../streams/base/json.ts";
import { printAnswer, printError, printJson, printTable } from "../terminal.ts";
import { count, safeJson } from "../../../streams/base/text.ts";
import { pairs } from "../values.ts";
import { instanceCommand } from "./sessions.ts";

interface SetFlags extends ClientFlags {
  cognet: string;
  bodies?: string;
  file?: string;
}

export function addParams(program: Command): void {
  const group = program.command("params").description("set or show a cognet's settings for each body");
  clientCommand(group, "set", "give settings to the bodies that match, now and later; null removes one")
    .argument("[key=value...]", "each value is JSON, or else text", pairs)
    .requiredOption("--cognet <name>", "the cognet")
    .option("--bodies <glob>", "the bodies (default: *)")
    .option("--file <csv>", "a table with a column `body`, and a column for each setting")
    .action(set);

  instanceCommand(group, "get", "show the settings of one body").action(async (flags: FlagsFor<"readParams">) => {
    const { params } = await callNode(flags, "readParams", { cognet: flags.cognet, body: flags.body });
    if (flags.json) printJson({ params });
    else printTable(["KEY", "VALUE"], Object.entries(params).map(([key, value]) => [key, safeJson(value)]));
  });
}

async function set(given: Map<string, string> | never[], flags: SetFlags): Promise<void> {
  const { cognet, file, bodies = "*" } = flags;
  const values = Object.fromEntries(Array.from(given, ([key, text]) => [key, valueOf(text)]));
  const hasValues = Object.keys(values).length > 0;
  if (file === undefined ? !hasValues : hasValues || flags.bodies !== undefined) {
    throw new UsageError("Cannot set the params: give either KEY=VALUE with --bodies, or --file.");
  }
  const rules = file === undefined
    ? [{ bodies, values }]
    : await (await import("./params_file.ts")).readParamsFile(file);
  for (const [key, value] of Object.entries(values)) {
    if (/^-?\d+,\d+$/.test(`${value}`) && typeof value === "string") {
      printError(`${key}=${value} is text. For a number, write a decimal point.`);
    }
  }
  const api = await apiOf(flags);
  const answer = await api.call("setParams", { cognet, rules });
  const { cognets } = await api.call("listCognets", {});
  if (!cognets.some(({ name }) => name === cognet)) {
    printError(`No cognet called ${cognet} is deployed. The settings will wait for it.`);
  }
  const target = file === undefined ? `the bodies ${bodies}` : count(rules.length, "body", "bodies");
  printAnswer(flags, answer, `Set the params of ${cognet} on ${target}`);
}
