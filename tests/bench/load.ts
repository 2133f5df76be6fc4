/** A load generator that is cheap enough to share two cores with what it measures: HTTP/1.1 on bare sockets. */
import { Buffer } from "node:buffer";

export interface Request {
  path: string;
  /** Makes it a POST. */
  body?: string;
}

export class Connection implements Disposable {
  #buffer = Buffer.alloc(64 * 1024);

  private constructor(private readonly socket: Deno.TcpConn, private readonly host: string) {}

  static async open(url: string) {
    const { hostname, port, host } = new URL(url);
    const socket = await Deno.connect({ hostname, port: Number(port) });
    socket.setNoDelay(true);
    return new Connection(socket, host);
  }

  /** Resolves to the answer's body. Anything but a 2xx is an error, so that a refusal is never counted as work. */
  async send({ path, body }: Request) {
    const content = body === undefined
      ? ""
      : `content-type: application/json\r\ncontent-length: ${Buffer.byteLength(body)}\r\n`;
    let bytes: Uint8Array = Buffer.from(
      `${body === undefined ? "GET" : "POST"} ${path} HTTP/1.1\r\nhost: ${this.host}\r\n${content}\r\n${body ?? ""}`,
    );
    while (bytes.length > 0) bytes = bytes.subarray(await this.socket.write(bytes));

    let [length, bodyAt, end, head] = [0, 0, Infinity, ""];
    while (length < end) {
      if (length === this.#buffer.length) this.#buffer = Buffer.concat([this.#buffer], 2 * length);
      const count = await this.socket.read(this.#buffer.subarray(length));
      if (count === null) throw new Error("The connection was closed");
      length += count;
      const blankLineAt = head === "" ? this.#buffer.subarray(0, length).indexOf("\r\n\r\n") : -1;
      if (blankLineAt < 0) continue;
      bodyAt = blankLineAt + 4;
      head = this.#buffer.toString("latin1", 0, bodyAt);
      end = bodyAt + Number(/content-length: (\d+)/i.exec(head)?.[1]);
    }
    const answer = this.#buffer.subarray(bodyAt, end);
    if (head[9] !== "2") throw new Error(`${head.slice(9, 12)} ${answer}`);
    return answer;
  }

  [Symbol.dispose]() {
    this.socket.close();
  }
}

export interface Load {
  connections: number;
  /** It stops at whichever comes first. */
  seconds?: number;
  requests?: number;
  /** The request with this number, counted over all connections. */
  request(n: number): Request;
}

/** Each connection sends its next request when it has the answer to the last. */
export async function drive(url: string, { connections, seconds = 600, requests = Infinity, request }: Load) {
  const open = await Promise.all(Array.from({ length: connections }, () => Connection.open(url)));
  const latenciesMs: number[] = [];
  const startedMs = performance.now();
  let sent = 0;
  await Promise.all(open.map(async (opened) => {
    using connection = opened;
    while (sent < requests && performance.now() - startedMs < seconds * 1000) {
      const next = request(sent++);
      const sentMs = performance.now();
      await connection.send(next);
      latenciesMs.push(performance.now() - sentMs);
    }
  }));
  return { requests: sent, perSecond: sent / (performance.now() - startedMs) * 1000, medianMs: median(latenciesMs) };
}

export function median(values: number[]) {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}
