import { loadJetStream } from "../deps.ts";
import { apiCode, type Connection } from "./connection.ts";
import { limits } from "./limits.ts";

const { AckPolicy, DeliverPolicy } = await loadJetStream();

export interface StreamMessage {
  seq: number;
  data: Uint8Array;
}

/** Up to this many messages are fetched one by one. For more, a consumer pays for its set-up. */
const singleReadsMax = 16;
const noMessage = 10037;

/**
 * One JetStream stream with one subject. Each method makes one attempt and throws if NATS doesn't answer; what to do
 * then is the caller's decision.
 */
export class Stream {
  constructor(readonly connection: Connection, readonly name: string, readonly subject: string) {}

  /** Stores `data`, if given only directly behind the message `after`. Resolves to its sequence once it is on disk. */
  async publish(data: Uint8Array, after?: number): Promise<number> {
    const expect = after === undefined ? undefined : { lastSequence: after };
    return (await this.connection.jetstream.publish(this.subject, data, { expect, retries: 1 })).seq;
  }

  async get(seq: number): Promise<StreamMessage | null> {
    try {
      return await this.connection.manager.streams.getMessage(this.name, { seq });
    } catch (error) {
      if (apiCode(error) === noMessage) return null;
      throw error;
    }
  }

  async bounds(): Promise<{ first: number; last: number }> {
    const { state } = await this.connection.manager.streams.info(this.name);
    return { first: state.first_seq, last: state.last_seq };
  }

  /** Drops every message before `seq`. */
  async trim(seq: number): Promise<void> {
    await this.connection.manager.streams.purge(this.name, { seq });
  }

  /**
   * Reads `from` to `to` in order, a few megabytes at a time. The end is always named, because a consumer may sit on a
   * lagging replica and can't tell the end from the lag.
   */
  async *read(from: number, to: number): AsyncGenerator<StreamMessage[]> {
    if (to < from) return;
    if (to - from >= singleReadsMax) return yield* this.#consume(from, to);
    const messages = await Promise.all(Array.from({ length: to - from + 1 }, (_, i) => this.get(from + i)));
    const found = messages.filter((message) => message !== null);
    if (found.length < messages.length) throw new Error(`${this.name} is missing a message between ${from} and ${to}`);
    yield found;
  }

  async *#consume(from: number, to: number): AsyncGenerator<StreamMessage[]> {
    const { manager, jetstream } = this.connection;
    const info = await manager.consumers.add(this.name, {
      ack_policy: AckPolicy.None,
      deliver_policy: DeliverPolicy.StartSequence,
      opt_start_seq: from,
      mem_storage: true,
      num_replicas: 1,
      inactive_threshold: 30e9,
    });
    try {
      const consumer = jetstream.consumers.getConsumerFromInfo(info);
      for (let next = from; next <= to;) {
        const chunk: StreamMessage[] = [];
        for await (const message of await consumer.fetch({ max_bytes: 4 * limits.messageBytesMax, expires: 1_000 })) {
          if (message.seq !== next) throw new Error(`${this.name} gave message ${message.seq} in place of ${next}`);
          chunk.push({ seq: next++, data: message.data });
          if (next > to) break;
        }
        if (chunk.length === 0) throw new Error(`${this.name} did not deliver message ${next}`);
        yield chunk;
      }
    } finally {
      // The server removes an abandoned consumer by itself, so nothing waits for this.
      manager.consumers.delete(this.name, info.name).catch(() => {});
    }
  }
}
