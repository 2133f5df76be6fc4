import type { Command } from "../../deps.ts";
import type { InputOf, ItemOf } from "../client/api.ts";
import { accessCommand, type AccessFlags, withAccess } from "./access_options.ts";
import { interruption } from "./options.ts";
import { printAnswer, printError, printJson, printTable } from "./terminal.ts";
import { instant } from "./values.ts";

type Flags = AccessFlags & Pick<InputOf<"listAudit">, "kind" | "actor" | "from" | "to"> & { follow?: boolean };

export function addAudit(program: Command): void {
  accessCommand(program, "audit", "show who was refused what, and each change of a token, the policy or a cognet")
    .option("--kind <kind>", "only entries of this kind, such as forbidden, policy, forget or deploy")
    .option("--actor <name>", "only this actor's")
    .option("--from <time>", "from this time on", instant)
    .option("--to <time>", "before this time", instant)
    .option("--follow", "show each new entry as it comes, in place of the past")
    .action(showAudit);
}

function showAudit({ kind, actor, from, to, follow, json }: Flags, command: Command): Promise<void> {
  const query = { kind, actor, from, to };
  return withAccess(command, {}, async (api) => {
    if (follow) {
      const cursor = from === undefined ? "latest" : undefined;
      for await (const { item } of api.follow("listAudit", { ...query, cursor }, interruption())) {
        printAnswer({ json }, item, cellsOf(item).join("  "));
      }
      return;
    }
    // Each node writes its own in batches.
    const entries = (await api.all("listAudit", query)).sort((a, b) => Date.parse(a.time) - Date.parse(b.time));
    if (json) return printJson({ entries });
    if (entries.length === 0) return printError("The audit log has no such entry.");
    printTable(["TIME", "KIND", "ACTOR", "ADDRESS", "COUNT", "ACTION", "DETAIL"], entries.map(cellsOf));
  });
}

function cellsOf({ time, kind, actor, address, count, action, detail }: ItemOf<"listAudit">): string[] {
  return [time, kind, actor ?? "-", address ?? "-", String(count), action, detail];
}
