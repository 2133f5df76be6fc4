import { Buffer } from "node:buffer";
import { messageOf, Unavailable } from "./base/failure.ts";
import { parseJson } from "./base/json.ts";
import { limits } from "./base/limits.ts";
import type { LogClient, Published } from "./log/log_client.ts";
import { inPieces, Pieces } from "./pieces.ts";

/** A reply is a run of frames: one byte of this kind, the responder's tag, and a piece of the answer. */
const frame = { working: 0, part: 1, last: 2, failed: 3, unavailable: 4 } as const;
const tagBytes = 8;
const successorMs = 50;
const decoder = new TextDecoder();

/** The server itself has said that nobody is listening, which tells more than silence does. */
export class NobodyListens extends Unavailable {}

/** Questions, answers and announcements between processes. Nothing here is stored. */
export class Calls {
  readonly #replyPrefix: string;
  readonly #waiting = new Map<string, (reply: Published) => void>();
  #count = 0;

  constructor(private readonly log: LogClient) {
    this.#replyPrefix = `ganglion.reply.${log.random.uuid()}.`;
    log.subscribe(`${this.#replyPrefix}*`, null, (reply) => this.#waiting.get(reply.subject)?.(reply));
  }

  /**
   * Asks whoever serves `topic`. A question may be of any size. So may an answer, and it may take any time, as long as the responder keeps giving
   * signs of life. Rejects with `Unavailable` when nobody does.
   */
  call<Answer>(topic: string, question: unknown): Promise<Answer> {
    const { clock } = this.log;
    const replyTo = this.#replyPrefix + ++this.#count;
    const { promise, resolve, reject } = Promise.withResolvers<Answer>();
    const unserved = `Cannot reach ${topic}: no host is serving it`;
    const giveUp = (): void => reject(new Unavailable(unserved));
    const parts: Buffer[] = [];
    let responder: string | undefined;
    let silence = clock.after(3 * limits.heartbeatMs, giveUp);
    this.#waiting.set(replyTo, ({ data }) => {
      // The server itself answers, with no payload, when nobody subscribes.
      if (data.length === 0) return reject(new NobodyListens(unserved));
      silence.cancel();
      // One that has just lost its shard says so at once. Its successor may have heard the question too.
      silence = clock.after(data[0] === frame.unavailable ? successorMs : 3 * limits.heartbeatMs, giveUp);
      if (data[0] === frame.unavailable) return;
      const bytes = Buffer.from(data.buffer, data.byteOffset, data.length);
      const tag = bytes.toString("latin1", 1, 1 + tagBytes);
      if (bytes[0] === frame.working || (responder ??= tag) !== tag) return;
      parts.push(bytes.subarray(1 + tagBytes));
      if (bytes[0] === frame.failed) reject(new Error(Buffer.concat(parts).toString()));
      if (bytes[0] !== frame.last) return;
      const answer = parseJson(Buffer.concat(parts).toString());
      // It isn't JSON if a part was lost in a reconnection.
      if (answer === undefined) giveUp();
      else resolve(answer);
    });
    try {
      if (this.log.isClosed) giveUp();
      const pieces = this.log.isClosed ? [] : inPieces(JSON.stringify(question));
      for (const piece of pieces) this.log.publish(`ganglion.ask.${topic}`, piece, replyTo);
    } catch (error) {
      reject(error);
    }
    return promise.finally(() => {
      silence.cancel();
      this.#waiting.delete(replyTo);
    });
  }

  /** Answers calls to `topic` until `signal` aborts. */
  serve<Question>(topic: string, signal: AbortSignal, handler: (question: Question) => Promise<unknown>): void {
    const pieces = new Pieces();
    this.log.subscribe(`ganglion.ask.${topic}`, signal, async ({ data: piece, reply }) => {
      const tag = this.log.random.uuid().slice(0, tagBytes);
      const send = (kind: number, payload: Uint8Array = new Uint8Array()): void => {
        if (reply) this.log.publish(reply, Buffer.concat([Buffer.of(kind), Buffer.from(tag), payload]));
      };
      const data = pieces.join(reply ?? "", piece);
      if (!data) return send(frame.working);
      const working = this.log.clock.every(limits.heartbeatMs, () => send(frame.working));
      try {
        let rest = Buffer.from(JSON.stringify(await handler(JSON.parse(decoder.decode(data))) ?? null));
        for (; rest.length > limits.messageBytesMax; rest = rest.subarray(limits.messageBytesMax)) {
          send(frame.part, rest.subarray(0, limits.messageBytesMax));
        }
        send(frame.last, rest);
      } catch (error) {
        send(error instanceof Unavailable ? frame.unavailable : frame.failed, Buffer.from(messageOf(error)));
      } finally {
        working.cancel();
      }
    });
  }

  announce(topic: string, news: unknown): void {
    this.log.publish(`ganglion.news.${topic}`, JSON.stringify(news));
  }

  listen<News>(topic: string, signal: AbortSignal, listener: (news: News) => void): void {
    this.log.subscribe(`ganglion.news.${topic}`, signal, ({ data }) => listener(JSON.parse(decoder.decode(data))));
  }
}
