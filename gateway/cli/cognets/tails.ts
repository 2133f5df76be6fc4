/** `logs`, `outputs` and `dropped`: what instances have said, as a table or as it comes. */

import { type Command, Option } from "../../../deps.ts";
import { safeJson } from "../../../streams/base/text.ts";
import type { InputOf, ItemOf, OutputOf } from "../../client/api.ts";
import { upTo } from "../../client/up_to.ts";
import { apiOf, clientCommand, type ClientFlags, interruption, pageSize } from "../options.ts";
import { print, printError, printJson, printTable } from "../terminal.ts";
import { instant, integer } from "../values.ts";

type Tail = "listTelemetry" | "listOutputs" | "listDropped";
type Filter = Pick<InputOf<Tail>, "cognet" | "body" | "bodies" | "from" | "to">;
type Flags<Type = never> = ClientFlags & Filter & { type?: Type; last?: number; follow?: boolean };

interface Listing<Name extends Tail> {
  name: Name;
  /** The list's name in the JSON. */
  field: keyof OutputOf<Name> & string;
  none: string;
  header: string[];
  row(item: ItemOf<Name>): string[];
}

const logs: Listing<"listTelemetry"> = {
  name: "listTelemetry",
  field: "telemetry",
  none: "Nothing like that was logged.",
  header: ["TIME", "BODY", "COGNET", "TYPE", "MESSAGE"],
  row: (
    { time, body, cognet, type, data },
  ) => [time, body, cognet, type, typeof data === "string" ? data : safeJson(data)],
};

const outputs: Listing<"listOutputs"> = {
  name: "listOutputs",
  field: "outputs",
  none: "There is no such output.",
  header: ["TIME", "BODY", "COGNET", "TYPE", "CHANNEL", "FATE", "DATA"],
  row: ({ time, body, cognet, type, fate = "-", data: { channel = "-", content, ref, value = null } }) => {
    return [time, body, cognet, type, channel, fate, content ?? ref?.uri ?? safeJson(value)];
  },
};

const dropped: Listing<"listDropped"> = {
  name: "listDropped",
  field: "commands",
  none: "No such command was dropped.",
  header: ["TIME", "BODY", "COGNET", "CHANNEL", "VALUE", "FATE", "REASON"],
  row: ({ droppedTime, body, cognet, data: { channel = "-", value = null }, fate, reason }) => {
    return [droppedTime, body, cognet, channel, safeJson(value), fate, reason];
  },
};

export function addTails(program: Command): void {
  tailCommand(program, "logs", "show what cognets have logged or emitted")
    .option("--type <type>", "only log, warn, error, or a type of kernel.emit")
    .action((flags: Flags<string>) => show(logs, { ...filterOf(flags), type: flags.type }, flags));
  tailCommand(program, "outputs", "show what cognets have told their bodies, with the fate of each command")
    .addOption(new Option("--type <type>", "only these").choices(["text", "command", "audio", "visual"]))
    .action((flags: Flags<InputOf<"listOutputs">["type"]>) =>
      show(outputs, { ...filterOf(flags), type: flags.type, withheld: true }, flags)
    );
  tailCommand(program, "dropped", "show the commands that never reached their bodies, and why")
    .action((flags: Flags) => show(dropped, filterOf(flags), flags));
}

function tailCommand(program: Command, name: string, description: string): Command {
  return clientCommand(program, name, description)
    .option("--cognet <name>", "only this cognet's")
    .option("--body <id>", "only this body's")
    .option("--bodies <glob>", "only these bodies'")
    .option("--from <time>", "only those since then, such as now-2h", instant)
    .option("--to <time>", "only those before then", instant)
    .addOption(new Option("--last <n>", "only the newest n").argParser(integer(1)).conflicts("follow"))
    .option("--follow", "go on with each new one, until Ctrl-C");
}

function filterOf({ cognet, body, bodies, from, to }: Filter): Filter {
  return { cognet, body, bodies, from, to };
}

async function show<Name extends Tail>(
  { name, field, none, header, row }: Listing<Name>,
  query: InputOf<Name>,
  flags: Flags<unknown>,
): Promise<void> {
  const api = await apiOf(flags);
  if (flags.follow) {
    for await (const { item } of api.follow(name, query, interruption())) {
      print(flags.json ? safeJson(item) : row(item).join("  "));
    }
    return;
  }
  const limit = flags.last;
  const items = limit === undefined
    ? await api.all(name, query)
    : (await upTo(limit, api.items(name, { ...query, order: "newest", limit: pageSize({ limit }) }))).reverse();
  const { trimmedUpTo } = await api.call(name, { ...query, cursor: "latest" });
  if (flags.json) return printJson({ [field]: items, trimmedUpTo });
  if (items.length === 0) printError(none);
  else printTable(header, items.map(row));
  if (trimmedUpTo && query.from === undefined) printError(`What came before ${trimmedUpTo} may have been trimmed.`);
}
