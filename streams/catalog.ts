import type { KV } from "../deps.ts";
import { hashOf } from "./hash.ts";
import { type Connection, persist } from "./connection.ts";
import { decodeStored, formatVersion } from "./format.ts";

export interface Revised<Value> {
  value: Value;
  revision: number;
}

/** One kind of store-wide setting, such as the deployed cognets, by name. */
export class Catalog<Value> {
  constructor(private readonly connection: Connection, private readonly bucket: KV, private readonly kind: string) {}

  /** Resolves to the new revision, which is greater than that of any earlier change. */
  put(name: string, value: Value): Promise<number> {
    const stored = JSON.stringify({ v: formatVersion, value });
    return persist(this.connection, `save the ${this.kind}`, () => this.bucket.put(this.#key(name), stored));
  }

  get(name: string): Promise<Revised<Value> | null> {
    return persist(this.connection, `read the ${this.kind}`, () => this.#read(this.#key(name)));
  }

  list(): Promise<Revised<Value>[]> {
    return persist(this.connection, `list each ${this.kind}`, async () => {
      // The stream's leader knows its subjects. A consumer, which `keys()` would use, may sit on a lagging replica.
      const { bucket, streamInfo } = await this.bucket.status();
      const prefix = `$KV.${bucket}.`;
      const filter = { subjects_filter: `${prefix}${this.kind}.*` };
      const { state } = await this.connection.manager.streams.info(streamInfo.config.name, filter);
      const keys = Object.keys(state.subjects ?? {}).map((subject) => subject.slice(prefix.length));
      return (await Promise.all(keys.map((key) => this.#read(key)))).filter((value) => value !== null);
    });
  }

  async #read(key: string): Promise<Revised<Value> | null> {
    const entry = await this.bucket.get(key);
    if (!entry) return null;
    const { value } = decodeStored<{ v: number; value: Value }>(entry.value, `a ${this.kind}`);
    return { value, revision: entry.revision };
  }

  /** Users' names stay out of NATS subjects. */
  #key(name: string): string {
    return `${this.kind}.${hashOf(name)}`;
  }
}
