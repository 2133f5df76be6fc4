import { loadJetStream, loadNats } from "../deps.ts";
import { apiCode, type Connection, inboxPrefix } from "./connection.ts";
import { Unavailable } from "./failure.ts";
import { limits } from "./limits.ts";

const [{ AckPolicy, DeliverPolicy }, { createInbox }] = await Promise.all([loadJetStream(), loadNats()]);

export interface StreamMessage {
  seq: number;
  data: Uint8Array;
}

/** Up to this many messages are fetched one by one. For more, a consumer pays for its set-up. */
const singleReadsMax = 16;
const pullItemsMax = 4_096;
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
    // NATS takes a purge up to 0 or 1 for one without a limit, and would drop everything.
    if (seq > 1) await this.connection.manager.streams.purge(this.name, { seq });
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
    if (found.length < messages.length) throw this.#missing(from);
    yield found;
  }

  async *#consume(from: number, to: number): AsyncGenerator<StreamMessage[]> {
    const { consumers } = this.connection.manager;
    const { name } = await consumers.add(this.name, {
      ack_policy: AckPolicy.None,
      deliver_policy: DeliverPolicy.StartSequence,
      opt_start_seq: from,
      mem_storage: true,
      num_replicas: 1,
      inactive_threshold: 30e9,
    });
    try {
      for (let next = from; next <= to;) {
        const chunk = await this.#pull(name, Math.min(to - next + 1, pullItemsMax));
        if (chunk.length === 0 || chunk.some(({ seq }) => seq !== next++)) throw this.#missing(next);
        yield chunk;
      }
    } finally {
      // The server removes an abandoned consumer by itself, so nothing waits for this.
      consumers.delete(this.name, name).catch(() => {});
    }
  }

  /** The client library can bound a pull by messages or by bytes. This needs both, so it speaks the protocol itself. */
  async #pull(consumer: string, batch: number): Promise<StreamMessage[]> {
    const { core } = this.connection;
    const replies = core.subscribe(createInbox(inboxPrefix));
    const patience = setTimeout(() => replies.unsubscribe(), 3 * limits.attemptMs);
    try {
      const request = { batch, max_bytes: 4 * limits.messageBytesMax, expires: limits.attemptMs * 1e6 };
      core.publish(`$JS.API.CONSUMER.MSG.NEXT.${this.name}.${consumer}`, JSON.stringify(request), {
        reply: replies.getSubject(),
      });
      const chunk: StreamMessage[] = [];
      for await (const message of replies) {
        // A status, which has no reply subject, ends a pull early.
        if (!message.reply || chunk.push({ seq: streamSeqOf(message.reply), data: message.data }) === batch) break;
      }
      return chunk;
    } finally {
      clearTimeout(patience);
      replies.unsubscribe();
    }
  }

  #missing(seq: number): Unavailable {
    return new Unavailable(`Cannot read ${this.name}: the messages around ${seq} did not arrive`);
  }
}

/** A delivery's reply subject holds its place in the stream. The longer form begins with a domain and an account. */
function streamSeqOf(reply: string): number {
  const tokens = reply.split(".");
  return Number(tokens[tokens.length === 9 ? 5 : 7]);
}
