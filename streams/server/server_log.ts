/** What a server's log has said so far about whether it is ready, or why it is not. */
export class ServerLog {
  #port: number | null = null;
  #started = false;
  #fatal: string | null = null;

  /** The client port, once the server has recovered its streams and is listening. */
  get readyPort(): number | null {
    return this.#started ? this.#port : null;
  }

  /** The server's own reason for giving up, if it gave one. */
  get fatal(): string | null {
    return this.#fatal;
  }

  read(line: string): void {
    const [, level, text = line.trim()] = /^\[\d+\] [\d/:. ]*\[([A-Z]{3})\] (.*)/.exec(line) ?? [];
    // A bad configuration and a panic bypass the logger. Of those, the first line is the one that explains.
    if (level === "FTL" || (level === undefined && text !== "")) this.#fatal ??= text.replace(/\.$/, "");
    if (level !== "INF") return;
    const port = /^Listening for client connections on .*:(\d+)$/.exec(text)?.[1];
    if (port !== undefined) this.#port = Number(port);
    if (text !== "Server is ready") return;
    this.#started = true;
    this.#fatal = null;
  }
}
