/**
 * Every third-party import, with its version. A program that imports mod.ts doesn't have this project's import map, so
 * deno.json names only what the tests and the packing need. The light libraries are re-exported. The heavy ones are loaded by the module
 * that needs them, so that `ganglion --help` pays for none of them.
 *
 * The sandbox is the one exception: it imports `ses` and `croner` itself, so that nothing else is loaded beside a cognet.
 */

export { Argument, Command, CommanderError, InvalidArgumentError, Option } from "npm:commander@^15.1.0";
export { default as widthOf } from "npm:fast-string-width@^3.0.2";
export { default as QuickLru } from "npm:quick-lru@^8.0.0";
export { default as canonicalJson } from "npm:safe-stable-stringify@^3.0.1";
export { stemmer } from "npm:stemmer@^2.0.1";
export { default as pLimit } from "npm:p-limit@^7.3.3";
export { default as PriorityQueue } from "npm:tinyqueue@^3.0.0";
export { monotonicFactory } from "npm:ulid@^3.0.2";
export {
  type Actor,
  assign,
  createActor,
  fromPromise,
  setup,
  type StateValueFrom,
  transition,
} from "npm:xstate@^5.33.4";
export { z } from "npm:zod@^4.6.7";

export type {
  DetailedError as CedarError,
  PolicyJson,
  StatefulAuthorizationCall as CedarRequest,
} from "npm:@cedar-policy/cedar-wasm@^4.13.0/nodejs";
export type { CdrReader } from "npm:@foxglove/cdr@^3.5.0";
export type { CallToolResult, Server as McpServer } from "npm:@modelcontextprotocol/server@^2.6.0";
export type { OpenAI as OpenAi } from "npm:openai@^7.60.0";
export type { Remote } from "npm:comlink@^4.4.2";
export type { Context, Hono } from "npm:hono@^5.0.3";
export type { SchemaElement as ParquetField } from "npm:hyparquet-writer@^0.17.0";
export type { IClientOptions, IPublishPacket, MqttClient } from "npm:mqtt@^5.17.0";
export type { JetStreamClient, JetStreamManager } from "npm:@nats-io/jetstream@~3.4.0";
export type { KV } from "npm:@nats-io/kv@~3.4.0";
export type { ObjectStore } from "npm:@nats-io/obj@~3.4.0";
export type { Msg, NatsConnection, NodeConnectionOptions } from "npm:@nats-io/transport-node@~3.4.0";

// A loader's type is inferred, since an annotation could only repeat the version.
export const loadNats = () => import("npm:@nats-io/transport-node@~3.4.0");
export const loadNatsTransport = () => import("npm:@nats-io/transport-node@~3.4.0/lib/node_transport.js");
export const loadJetStream = () => import("npm:@nats-io/jetstream@~3.4.0");
export const loadKv = () => import("npm:@nats-io/kv@~3.4.0");
export const loadObjectStore = () => import("npm:@nats-io/obj@~3.4.0");

export const loadHono = () => import("npm:hono@^5.0.3");
export const loadOpenApi = () => import("npm:@hono/zod-openapi@^1.6.3");
export const loadMetrics = () => import("npm:prom-client@^15.1.3");
export const loadComlink = () => import("npm:comlink@^4.4.2");
export const loadEsbuild = () => import("npm:esbuild@^0.28.2");

export const loadMcp = () => import("npm:@modelcontextprotocol/server@^2.6.0");
export const loadMcpStdio = () => import("npm:@modelcontextprotocol/server@^2.6.0/stdio");

export const loadEncodings = () => import("npm:@exodus/bytes@^1.16.0/encoding-lite.js");
export const loadCharsetDetector = () => import("npm:jschardet@^4.1.0");
export const loadPapaParse = () =>
  // @ts-types="npm:@types/papaparse@^5.5.3"
  import("npm:papaparse@^5.7.2");
export const loadParquet = () => import("npm:hyparquet-writer@^0.17.0");
export const loadParquetReader = () => import("npm:hyparquet@^1.35.0");
export const loadParquetCodecs = () => import("npm:hyparquet-compressors@^1.1.2");
export const loadWorkbookReader = () => import("npm:read-excel-file@^9.3.20/node");
export const loadZip = () => import("npm:fflate@^0.8.3");
export const loadPng = () =>
  // @ts-types="npm:@types/pngjs@^6.0.5"
  import("npm:pngjs@^7.0.0");
export const loadMcap = () => import("npm:@mcap/core@^2.2.2");
export const loadRosMessages = () => import("npm:@foxglove/rosmsg@^5.0.5");
export const loadRosSerialization = () => import("npm:@foxglove/rosmsg2-serialization@^3.1.0");
export const loadRos1Serialization = () => import("npm:@foxglove/rosmsg-serialization@^2.0.4");
export const loadRosIdl = () => import("npm:@foxglove/ros2idl-parser@^0.3.5");
export const loadRosTypes = () => import("npm:@foxglove/rosmsg-msgs-common@^3.2.3");
export const loadCdr = () => import("npm:@foxglove/cdr@^3.5.0");
export const loadProtobuf = () => import("npm:@bufbuild/protobuf@^2.17.0");
export const loadProtobufTypes = () => import("npm:@bufbuild/protobuf@^2.17.0/wkt");
export const loadProtobufCodegen = () => import("npm:@bufbuild/protobuf@^2.17.0/codegenv2");
export const loadProtobufReflection = () => import("npm:@bufbuild/protobuf@^2.17.0/reflect");
export const loadOpenAi = () => import("npm:openai@^7.60.0");
export const loadStandardWebhooks = () => import("npm:standardwebhooks@^1.4.2");
export const loadMqtt = () => import("npm:mqtt@^5.17.0");

/** Never called. Deno fetches what it sees imported, and this process needs these packages only as files. */
export const fetchedAhead = (): unknown[] => [
  import("npm:@cedar-policy/cedar-wasm@^4.13.0/nodejs"),
  import("npm:croner@^11.2.0"),
  import("npm:morphdom@^2.7.8/package.json", { with: { type: "json" } }),
  import("npm:ses@^2.3.0/package.json", { with: { type: "json" } }),
];

/** The URLs of the libraries in the console's bundle, by the names under which it imports them. */
export const consoleLibraries = (): Record<string, string> => ({
  "morphdom": import.meta.resolve("npm:morphdom@^2.7.8/dist/morphdom-esm.js"),
});

export type Cedar = typeof import("npm:@cedar-policy/cedar-wasm@^4.13.0/nodejs");

/** A copy of Cedar with a memory of its own. The ledger finds out mid-decision that it needs one, so this is synchronous. */
export function newCedar(): Cedar {
  const url = import.meta.resolve("npm:@cedar-policy/cedar-wasm@^4.13.0/nodejs");
  const require = process.getBuiltinModule("node:module").createRequire(url);
  const path = require.resolve("./cedar_wasm.js");
  delete require.cache[path];
  return require(path);
}
