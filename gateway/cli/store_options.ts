/** The flags of the commands that open a store themselves, and don't go through a gateway. */

import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Command, Option } from "../../deps.ts";
import type { NatsAddress } from "../../streams/nats/connection.ts";
import { limits } from "../../streams/base/limits.ts";
import type { StoreShape } from "../../streams/manifest.ts";
import type { Store } from "../../streams/store.ts";
import { defaults } from "../node/defaults.ts";
import { printError } from "./terminal.ts";
import { integer } from "./values.ts";

export interface StoreFlags {
  data: string;
  nats?: string;
  natsCreds?: string;
  natsCa?: string;
  natsCert?: string;
  natsKey?: string;
  natsTlsFirst?: boolean;
  natsEncrypted?: "yes" | "no";
}

export function storeOptions(): Option[] {
  return [
    new Option("--data <dir>", "the data folder").default(defaults.data),
    new Option("--nats <url>", "a NATS server, or several with commas, in place of a private one"),
    new Option("--nats-creds <file>", "a NATS credentials file"),
    new Option("--nats-ca <file>", "the authority of the NATS server's certificate"),
    new Option("--nats-cert <file>", "this node's certificate, for mutual TLS"),
    new Option("--nats-key <file>", "the key of that certificate"),
    new Option("--nats-tls-first", "begin with TLS, for a NATS server that has handshake_first"),
  ];
}

/** For the commands that may make a store. */
export function shapeOptions(defaultPartitions = "4"): Option[] {
  return [
    new Option("--partitions <n>", `for a new store (default: ${defaultPartitions})`)
      .argParser(integer(1, limits.partitionsMax)),
    new Option("--replicas <n>", "for a new store (default: 1)").argParser(integer(1, limits.replicasMax)),
  ];
}

/** The server that a command names. A folder on the command line beats a server that is only in a variable. */
export function chosenServer(command: Command): string | undefined {
  const isFolder = command.getOptionValueSource("data") === "cli" && command.getOptionValueSource("nats") !== "cli";
  return isFolder ? undefined : command.opts<StoreFlags>().nats;
}

export function holdsStore(dataDir: string): boolean {
  return existsSync(join(dataDir, "nats"));
}

/** Adds options that can each be given as a `GANGLION_*` variable too. */
export function addWithVariables(command: Command, options: Option[]): void {
  for (const option of options) {
    command.addOption(option.env(`GANGLION_${option.name().toUpperCase().replaceAll("-", "_")}`));
  }
}

export function natsOf(flags: StoreFlags): NatsAddress | undefined {
  if (flags.nats === undefined) return undefined;
  const tls = {
    caFile: flags.natsCa,
    certFile: flags.natsCert,
    keyFile: flags.natsKey,
    handshakeFirst: flags.natsTlsFirst,
  };
  const wantsTls = Object.values(tls).some((value) => value !== undefined);
  const isEncrypted = flags.natsEncrypted && flags.natsEncrypted === "yes";
  return { url: flags.nats, isEncrypted, credentialsFile: flags.natsCreds, tls: wantsTls ? tls : undefined };
}

/** A data folder's store is reached through its node's server, or through one that is started for the purpose. */
export async function withStore<T>(
  flags: StoreFlags,
  shape: StoreShape,
  work: (store: Store) => Promise<T>,
): Promise<T> {
  const { Store } = await import("../../streams/store.ts");
  const { findPrivateServer, startPrivateServer } = await import("../../streams/server/mod.ts");
  await using held = new AsyncDisposableStack();
  const address = natsOf(flags) ?? await findPrivateServer(flags.data) ??
    held.use(await startPrivateServer({ dataDir: flags.data, report: printError }));
  return await work(held.use(await Store.open(address, shape)));
}
