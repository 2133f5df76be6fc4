import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Command, Option } from "../../deps.ts";
import { Failure } from "../../streams/failure.ts";
import { limits } from "../../streams/limits.ts";
import type { StoreShape } from "../../streams/manifest.ts";
import { integer } from "./options.ts";
import { addWithVariables, type StoreFlags, storeOptions, withStore } from "./store_options.ts";
import { count, inert, print, safeJson } from "./terminal.ts";

type Flags = StoreFlags & StoreShape & { json?: boolean };

export function addBackup(program: Command): void {
  const backup = program.command("backup <file>").description("copy a whole store, running or not, into a file");
  addWithVariables(backup.option("--json", "print JSON").action(takeBackup), storeOptions());

  const restore = program.command("restore <file>").description(
    "fill an empty store, on which no node is running, from a backup",
  );
  addWithVariables(restore.option("--json", "print JSON").action(restoreBackup), [
    ...storeOptions(),
    new Option("--partitions <n>", "for the new store (default: as in the backup)").argParser(
      integer(1, limits.partitionsMax),
    ),
    new Option("--replicas <n>", "for the new store (default: 1)").argParser(integer(1, 5)),
  ]);
}

async function takeBackup(file: string, flags: Flags): Promise<void> {
  if (flags.nats === undefined && !existsSync(join(flags.data, "nats"))) {
    throw new Failure(`Cannot back up ${flags.data}: there is no store in it. Name the store with --data or --nats.`);
  }
  const { backUp } = await import("../backup/backup.ts");
  const bytes = await withStore(flags, { mustExist: true }, (store) => backUp(store, file));
  print(flags.json ? safeJson({ file, bytes }) : inert(`Wrote ${file} (${count(bytes, "byte")})`));
}

async function restoreBackup(file: string, flags: Flags): Promise<void> {
  const { inspectBackup, restore } = await import("../backup/restore.ts");
  const asBackedUp = await inspectBackup(file);
  const shape = { partitions: flags.partitions, replicas: flags.replicas, partitionsIfNew: asBackedUp };
  const { partitions, ...restored } = await withStore(flags, shape, (store) => restore(store, file));
  if (flags.json) return print(safeJson({ ...restored, partitions }));
  const parts = [
    count(restored.events, "ledger event"),
    count(restored.stimuli, "stimulus", "stimuli"),
    count(restored.cognets, "cognet"),
  ];
  print(`Restored ${parts.join(", ")} into ${count(partitions, "partition")}.`);
}
