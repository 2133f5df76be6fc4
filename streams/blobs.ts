import type { ObjectStore } from "../deps.ts";
import { type Connection, persist } from "./connection.ts";
import { hashOf } from "./hash.ts";

/** Bytes too large for a record, such as pictures and bundled cognets, each named by its SHA-256. */
export interface Blobs {
  put(bytes: Uint8Array): Promise<string>;
  get(hash: string): Promise<Uint8Array | null>;
}

export interface StoredBlobs extends Blobs {
  hashes(): Promise<string[]>;
}

/** Blobs in the JetStream object store. */
export function storedBlobs(connection: Connection, objects: ObjectStore): StoredBlobs {
  return {
    put: (bytes: Uint8Array): Promise<string> =>
      persist(connection, "store a blob", async () => {
        const name = hashOf(bytes);
        const known = await objects.info(name);
        if (!known || known.deleted) await objects.putBlob({ name }, bytes);
        return name;
      }),
    hashes: async (): Promise<string[]> =>
      (await persist(connection, "list the blobs", () => objects.list())).map(({ name }) => name),
    get: (hash: string): Promise<Uint8Array | null> => persist(connection, "read a blob", () => objects.getBlob(hash)),
  };
}
