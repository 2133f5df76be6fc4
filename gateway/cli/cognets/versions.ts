import { type Command, Option } from "../../../deps.ts";
import { count } from "../../../streams/base/text.ts";
import type { ItemOf, OutputOf } from "../../client/api.ts";
import { apiOf, callNode, clientCommand, type ClientFlags, fieldsIn } from "../options.ts";
import { print, printError, printJson, printTable } from "../terminal.ts";

type Change = OutputOf<"deployCognet">;
type Flags = ClientFlags & { dryRun?: boolean; to?: string };

export function dryRunOption(): Option {
  return new Option("--dry-run", "only say which bodies would gain, lose or change the cognet");
}

export function addVersions(program: Command): void {
  const changing = (usage: string, description: string): Command =>
    clientCommand(program, usage, description).addOption(dryRunOption());
  const placed = ({ version, bodies }: Change): string => `version ${version.slice(0, 12)} on the bodies ${bodies}`;

  changing("promote <name>", "give a cognet's canary to all its bodies").action(async (name: string, flags: Flags) => {
    const change = await callNode(flags, "promoteCanary", { ...fieldsIn(flags), name });
    printChange(flags, change, `${flags.dryRun ? "Would promote" : "Promoted"} ${name} to ${placed(change)}`);
  });

  changing("rollback <name>", "end a cognet's canary, or else go back to the deploy before")
    .option("--to <hash>", "a version that `versions` lists, for the bodies that it has now")
    .action(async (name: string, flags: Flags) => {
      const change = await callNode(flags, "rollBackCognet", { ...fieldsIn(flags), name });
      printChange(flags, change, `${flags.dryRun ? "Would roll" : "Rolled"} ${name} back to ${placed(change)}`);
    });

  changing("undeploy <name>", "stop a cognet, keeping its sessions and stores")
    .action(async (name: string, flags: Flags) => {
      const change = await callNode(flags, "undeployCognet", { ...fieldsIn(flags), name });
      printChange(flags, change, `${flags.dryRun ? "Would undeploy" : "Undeployed"} ${name}`);
    });

  clientCommand(program, "versions <name>", "list who deployed what, when and where, newest first")
    .action(async (name: string, flags: ClientFlags) => {
      const versions = await (await apiOf(flags)).all("listVersions", { name });
      if (flags.json) return printJson({ versions, cursor: null });
      printTable(["TIME", "ACTOR", "ACTION", "VERSION", "BODIES"], versions.map(versionRow));
    });
}

/** The headline is the result, as scripts know it. What it means for the bodies follows on standard error. */
export function printChange({ json }: ClientFlags, change: Change, headline: string): void {
  if (json) printJson(change);
  else {
    print(headline);
    (change.dryRun ? print : printError)(...impactLines(change));
  }
  for (const warning of change.warnings) printError(`Warning: ${warning}`);
}

function impactLines(change: Change): string[] {
  const lines = (["gains", "loses", "changes"] as const).map((group) => {
    const [n, examples] = [change[group], change.examples[group]];
    const named = n === 0 ? "" : `: ${examples.join(", ")}${n > examples.length ? ", ..." : ""}`;
    return `  ${group.padEnd(8)}${count(n, "body", "bodies")}${named}`;
  });
  return [...lines, `  ${"keeps".padEnd(8)}${count(change.keeps, "body", "bodies")}`];
}

function versionRow(change: ItemOf<"listVersions">): string[] {
  const { version = "-", bodies = "-" } = change.canary ?? change;
  return [change.time ?? "-", change.actor ?? "-", change.action, version.slice(0, 12), bodies];
}
