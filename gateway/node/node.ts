import { hostname } from "node:os";
import { cognetKind } from "../../actors/cognet/cognet_shard.ts";
import { Sandboxes } from "../../actors/cognet/host/sandboxes.ts";
import type { CognetMessage } from "../../actors/cognet/message.ts";
import type { Config } from "../../actors/cognet/outside/config.ts";
import { Outside } from "../../actors/cognet/outside/outside.ts";
import type { CognetQueries } from "../../actors/cognet/queries.ts";
import type { Deployment } from "../../actors/cognet/record.ts";
import type { LedgerMessage } from "../../actors/ledger/command.ts";
import { LedgerReader } from "../../actors/ledger/ledger_reader.ts";
import { ledgerKind } from "../../actors/ledger/ledger_shard.ts";
import { LedgerWriter } from "../../actors/ledger/ledger_writer.ts";
import type { LedgerQueries } from "../../actors/ledger/queries.ts";
import { Host } from "../../actors/runtime/host.ts";
import type { Log } from "../../actors/runtime/log.ts";
import { Roster } from "../../actors/runtime/roster.ts";
import { Router } from "../../actors/runtime/router.ts";
import { pause } from "../../streams/condition.ts";
import type { NatsAddress } from "../../streams/connection.ts";
import { limits } from "../../streams/limits.ts";
import type { StoreShape } from "../../streams/manifest.ts";
import { startPrivateServer } from "../../streams/server/mod.ts";
import { Store } from "../../streams/store.ts";
import { createApp } from "../http/app.ts";
import { sendToAll } from "../operations/dispatch.ts";
import type { Platform } from "../platform.ts";
import { clusterStatus } from "./cluster_status.ts";
import { claimIndexFolder } from "./index_folder.ts";
import { Listener } from "./listener.ts";

export interface NodeSetting extends StoreShape {
  dataDir: string;
  port: number;
  listen: string;
  /** Without it the node starts a private server in `dataDir`. */
  nats?: NatsAddress;
  role: "all" | "gateway" | "host";
  config: Config;
  log: Log;
  /** The wall clock, which tests and fault injection replace. */
  wallMs?: () => number;
}

export interface Node extends AsyncDisposable {
  url: string;
  /** Resolves, with the cause, if the node's private nats-server dies. The node is of no use from then on. */
  broken: Promise<string>;
  /** Answers the requests in progress and hands the shards over. Nothing is lost if it is never called. */
  stop(): Promise<void>;
}

/** Starts a node in this process. With a private server it resolves once every shard is served. */
export async function startNode(setting: NodeSetting): Promise<Node> {
  const { dataDir, role, log, wallMs = Date.now } = setting;
  await using started = new AsyncDisposableStack();
  const outside = new Outside(setting.config);
  const listener = new Listener(setting.listen, setting.port);
  started.defer(() => listener.close());

  const report = (message: string): void => log("info", "setting_up", { message });
  const server = setting.nats ? null : started.use(await startPrivateServer({ dataDir, report }));
  const store = started.use(await Store.open(setting.nats ?? server ?? { url: "" }, setting));
  const [closing, closed] = [new AbortController(), new AbortController()];
  started.defer(() => closed.abort());
  const roster = new Roster(store.calls, closed.signal);

  const hostId = `${hostname()}-${crypto.randomUUID().slice(0, 6)}`;
  const indexDir = role === "gateway" ? null : started.use(await claimIndexFolder(dataDir)).path;
  const host = indexDir === null
    ? null
    : new Host({ store, hostId, indexDir, alone: server !== null, log, onCommit: (): void => {} }, roster);
  const routers = {
    ledger: new Router<LedgerMessage, LedgerQueries>(store, "ledger", host),
    cognet: new Router<CognetMessage, CognetQueries>(store, "cognet", host),
  };
  const reader = new LedgerReader(routers.ledger);
  const deployments = store.catalog<{ name: string; deployment: Deployment | null }>("cognet");
  const platform: Platform = {
    ...{ reader, outside, wallMs },
    storeId: store.manifest.id,
    writer: new LedgerWriter(reader),
    cognets: routers.cognet,
    blobs: store.blobs,
    bookmarks: store.catalog("bookmark"),
    register: (name, deployment) => deployments.put(name, { name, deployment }),
    cluster: () => clusterStatus(store, roster.hosts, ({ kind, partition }) => routers[kind].status(partition)),
  };

  if (host) {
    const sandboxes = started.use(new Sandboxes(store.blobs, (cognet) => outside.allowanceOf(cognet)));
    host.add(ledgerKind(wallMs));
    host.add(cognetKind({ storeId: platform.storeId, ledger: reader, blobs: store.blobs, sandboxes, outside, wallMs }));
    host.start();
    started.defer(() => host.stop());
  }
  // A gateway that died during a deploy may have told only some shards. The others ignore a revision that they have.
  const known = await deployments.list();
  if (known.length > 0) {
    await sendToAll(
      platform.cognets,
      known.map(({ value, revision }) => ({ op: "deploy", revision, ...value })),
      "stored",
    );
  }

  listener.open(createApp({ platform, log, closing: closing.signal, servesOperations: role !== "host" }));
  started.defer(async () => {
    closing.abort();
    const patience = new AbortController();
    await Promise.race([listener.close(), pause(limits.drainMsMax, patience.signal)]);
    patience.abort();
  });
  let serverEnd: string | undefined;
  const broken = new Promise<string>((resolve) =>
    server?.exited.then((reason) => closing.signal.aborted || resolve(serverEnd = reason))
  );
  if (server && host) { while (!serverEnd && !host.isServingAll) await pause(5); }

  const running = started.move();
  let stopped: Promise<void> | undefined;
  const stop = (): Promise<void> => stopped ??= running.disposeAsync();
  return { url: listener.url, broken, stop, [Symbol.asyncDispose]: stop };
}
