/**
 * Every third-party import, with its version in deno.json. The light libraries are re-exported. The heavy ones are
 * loaded by the module that needs them, so that `ganglion --help` pays for none of them.
 *
 * The sandbox is the one exception: it imports `ses` itself, so that nothing else is loaded beside a cognet.
 */

export { Argument, Command, CommanderError, InvalidArgumentError, Option } from "commander";
export { monotonicFactory } from "ulid";
export { type Actor, assign, createActor, fromPromise, setup, transition } from "xstate";
export { z } from "zod";

export type { Context, Hono } from "hono";
export type { IPublishPacket, MqttClient } from "mqtt";
export type { JetStreamClient, JetStreamManager } from "@nats-io/jetstream";
export type { KV } from "@nats-io/kv";
export type { ObjectStore } from "@nats-io/obj";
export type { Msg, NatsConnection, NodeConnectionOptions } from "@nats-io/transport-node";

export const loadNats = (): Promise<typeof import("@nats-io/transport-node")> => import("@nats-io/transport-node");
export const loadJetStream = (): Promise<typeof import("@nats-io/jetstream")> => import("@nats-io/jetstream");
export const loadKv = (): Promise<typeof import("@nats-io/kv")> => import("@nats-io/kv");
export const loadObjectStore = (): Promise<typeof import("@nats-io/obj")> => import("@nats-io/obj");

export const loadHono = (): Promise<typeof import("hono")> => import("hono");
export const loadOpenApi = (): Promise<typeof import("@hono/zod-openapi")> => import("@hono/zod-openapi");
export const loadMetrics = (): Promise<typeof import("prom-client")> => import("prom-client");
export const loadEsbuild = (): Promise<typeof import("esbuild")> => import("esbuild");

export const loadCsvParse = (): Promise<typeof import("csv-parse")> => import("csv-parse");
export const loadMcap = (): Promise<typeof import("@mcap/core")> => import("@mcap/core");
export const loadRosMessages = (): Promise<typeof import("@foxglove/rosmsg")> => import("@foxglove/rosmsg");
export const loadRosSerialization = (): Promise<typeof import("@foxglove/rosmsg2-serialization")> =>
  import("@foxglove/rosmsg2-serialization");
export const loadMqtt = (): Promise<typeof import("mqtt")> => import("mqtt");
