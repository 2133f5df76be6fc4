/** Finding, starting and stopping nats-server. */

export { findServerBinary } from "./binary.ts";
export { findPrivateServer, type PrivateServer, type ServerAddress, startPrivateServer } from "./private_server.ts";
export { launchServer, type ServerProcess } from "./process.ts";
export { isSupportedVersion, minimumServerVersion } from "./version.ts";
