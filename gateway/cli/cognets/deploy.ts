import { readLayout } from "../../../actors/cognet/deploy/layout.ts";
import { type Command, Option } from "../../../deps.ts";
import { Condition, pause } from "../../../streams/base/condition.ts";
import { Failure } from "../../../streams/base/failure.ts";
import { callNode, clientCommand, fieldsIn, type FlagsFor, interruption, UsageError } from "../options.ts";
import { printError, printFailure } from "../terminal.ts";
import { repeated } from "../values.ts";
import { dryRunOption, printChange } from "./versions.ts";

/** The cognets that come with Ganglion: for each name, how to find its folder. */
export type Examples = ReadonlyMap<string, () => string>;

type DeployFlags = FlagsFor<"deployCognet"> & { example?: string; watch?: boolean };

/** An editor saves in several steps, and a formatter follows it. */
const settleMs = 100;

export function addDeploy(program: Command, examples: Examples): void {
  clientCommand(program, "deploy [dir]", "type-check, bundle and (re)load a cognet")
    .addOption(
      new Option("--example <name>", "one that comes with Ganglion, in place of a folder").choices([
        ...examples.keys(),
      ]),
    )
    .option("--bodies <glob>", "the bodies that it runs on; repeatable (default: *)", repeated)
    .addOption(
      new Option("--canary <glob>", "give this version to these of its bodies only; repeatable").argParser(repeated)
        .conflicts("bodies"),
    )
    .addOption(dryRunOption())
    .option("--name <name>", "its name (default: the folder's)")
    .option("--watch", "deploy again whenever a file changes")
    .action((given: string | undefined, flags: DeployFlags) => {
      const example = examples.get(flags.example ?? "")?.();
      const dir = given ?? example;
      if (dir === undefined || (given !== undefined && example !== undefined)) {
        throw new UsageError("Cannot deploy: it takes one cognet. Give either a folder or --example NAME.");
      }
      return flags.watch ? watch(dir, flags) : deploy(dir, flags);
    });
}

async function deploy(dir: string, flags: DeployFlags): Promise<void> {
  const { buildCognet } = await import("../../../actors/cognet/deploy/bundle.ts");
  const { example: _example, watch: _watch, ...fields } = fieldsIn(flags);
  const deployed = await callNode(flags, "deployCognet", { ...await buildCognet(dir), ...fields });
  if (!deployed.canary && deployed.systems.length === 0 && readLayout(dir).plugins.size === 0) {
    printError("It has no system and no plugin, so it will do nothing. Is an `export default` missing?");
  }
  const { name, canary, systems } = deployed;
  const { version, bodies } = canary ?? deployed;
  const order = systems.length > 0 ? `, running ${systems.map((system) => system.name).join(" > ")}` : "";
  const what = `${name} (version ${version.slice(0, 12)}) to the bodies ${bodies}${canary ? ", as a canary" : order}`;
  printChange(flags, deployed, `${flags.dryRun ? "Would deploy" : "Deployed"} ${what}`);
}

async function watch(dir: string, flags: DeployFlags): Promise<void> {
  readLayout(dir);
  const interrupted = interruption();
  const changed = new Condition();
  let isStale = true;
  using watcher = Deno.watchFs(dir);
  interrupted.addEventListener("abort", () => changed.notify());
  void (async () => {
    for await (const { kind, paths } of watcher) {
      isStale ||= kind !== "access" && paths.some((path) => /(\.([cm]?[jt]s|json)|[/\\][^./\\]+)$/.test(path));
      changed.notify();
    }
  })();
  printError(`Watching ${dir}. Ctrl-C stops watching, and leaves the cognet running.`);
  while (await changed.until(() => isStale || interrupted.aborted) && !interrupted.aborted) {
    await pause(settleMs);
    isStale = false;
    await deploy(dir, flags).catch((error) => {
      if (!(error instanceof Failure)) throw error;
      printFailure(error);
    });
  }
}
