import { Failure } from "../../streams/failure.ts";
import { causeOf } from "../../streams/server/system_error.ts";
import { isLoopback } from "../http/guard.ts";

type Handler = (request: Request) => Response | Promise<Response>;

/** The gateway's port. It is bound before anything slow is started, and requests wait until there is a handler. */
export class Listener {
  readonly url: string;
  readonly #server: Deno.HttpServer<Deno.NetAddr>;
  readonly #opened = Promise.withResolvers<Handler>();
  #handler: Handler = async (request) => (await this.#opened.promise)(request);

  constructor(hostname: string, port: number) {
    if (!isLoopback(hostname)) {
      throw new Failure(
        `Cannot listen on ${hostname}: without tokens the gateway serves loopback only. Leave --listen out.`,
      );
    }
    try {
      this.#server = Deno.serve({ hostname, port, onListen: (): void => {} }, (request) => this.#handler(request));
    } catch (error) {
      const cause = error instanceof Deno.errors.AddrInUse ? "the port is in use" : causeOf(error);
      throw new Failure(`Cannot listen on ${hostname}:${port}: ${cause}. Choose another with --port.`);
    }
    this.url = `http://${hostname.includes(":") ? `[${hostname}]` : hostname}:${this.#server.addr.port}`;
  }

  open(handler: Handler): void {
    this.#opened.resolve(this.#handler = handler);
  }

  /** Takes no more connections, and resolves once the requests in progress are answered. */
  close(): Promise<void> {
    this.#opened.resolve(() => new Response(null, { status: 503 }));
    return this.#server.shutdown();
  }
}
