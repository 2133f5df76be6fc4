import type { ObjectStore } from "../deps.ts";
import { type Connection, persist } from "./connection.ts";
import { hashOf } from "./hash.ts";
import { Stream } from "./stream.ts";

/** Bytes too large for a record, such as pictures and bundled cognets, each named by its SHA-256. */
export interface Blobs {
  put(bytes: Uint8Array): Promise<string>;
  get(hash: string): Promise<Uint8Array | null>;
  /** Deletes a blob, if there is one, and overwrites its bytes. */
  erase(hash: string): Promise<void>;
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
    erase: (hash: string): Promise<void> =>
      persist(connection, "erase a blob", async () => {
        const known = await objects.info(hash);
        if (!known || known.deleted) return;
        // The library's own delete purges the chunks, which leaves their bytes in the file.
        await new Stream(connection, `OBJ_${known.bucket}`, `$O.${known.bucket}.C.${known.nuid}`).eraseBefore();
        await objects.delete(hash);
      }),
    hashes: async (): Promise<string[]> =>
      (await persist(connection, "list the blobs", () => objects.list())).map(({ name }) => name),
    get: (hash: string): Promise<Uint8Array | null> => persist(connection, "read a blob", () => objects.getBlob(hash)),
  };
}
