import type { HostMessage } from "./protocol.ts";

const newline = 10;

/**
 * Standard input and output, read and written synchronously. A sandbox does one thing at a time, and a kernel call that
 * blocks is one that nothing can overtake.
 */
export class Pipe {
  readonly #encoder = new TextEncoder();
  readonly #decoder = new TextDecoder();
  #buffer = new Uint8Array(256 * 1024);
  #length = 0;

  /** The next message. When the host has gone, so does this process. */
  receive(): HostMessage {
    for (let searched = 0;;) {
      const end = this.#buffer.subarray(0, this.#length).indexOf(newline, searched);
      if (end >= 0) {
        const line = this.#decoder.decode(this.#buffer.subarray(0, end));
        this.#buffer.copyWithin(0, end + 1, this.#length);
        this.#length -= end + 1;
        return JSON.parse(line);
      }
      searched = this.#length;
      if (this.#length === this.#buffer.length) {
        this.#buffer = new Uint8Array(this.#buffer.buffer.transfer(2 * this.#length));
      }
      const count = Deno.stdin.readSync(this.#buffer.subarray(this.#length));
      if (count === null) Deno.exit(0);
      this.#length += count;
    }
  }

  send(json: string): void {
    let bytes = this.#encoder.encode(`${json}\n`);
    while (bytes.length > 0) bytes = bytes.subarray(Deno.stdout.writeSync(bytes));
  }
}
