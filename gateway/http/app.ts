import { check, name } from "../../actors/fields.ts";
import { isRefusal, quote, refuse } from "../../actors/refusal.ts";
import type { Log } from "../../actors/runtime/log.ts";
import { type Context, type Hono, loadHono, z } from "../../deps.ts";
import { Failure } from "../../streams/failure.ts";
import { type Operation, prepare, system } from "../operation.ts";
import { operations } from "../operations/mod.ts";
import type { Platform } from "../platform.ts";
import { refuseStrangers } from "./guard.ts";
import { openApiDocument } from "./openapi.ts";
import { problemResponse } from "./problem.ts";
import { decode } from "./request.ts";
import { answerCsv, answerJson, answerStream } from "./response.ts";

const hono = await loadHono();

export interface AppSetting {
  platform: Platform;
  log: Log;
  /** Aborts when the node begins to stop, which ends the streams. */
  closing: AbortSignal;
  /** A node that is only a host answers for its health, and serves no operation. */
  servesOperations: boolean;
}

const keySchema = z.object({ "Idempotency-Key": name });

/** The HTTP door. */
export function createApp(setting: AppSetting): (request: Request) => Response | Promise<Response> {
  const { platform, log, closing } = setting;
  const app: Hono = new hono.Hono();
  const served: Operation[] = setting.servesOperations ? Object.values(operations) : [operations.readCluster];
  for (const operation of served) app.on(operation.method, operation.path, (c) => serve(operation, c, setting));

  let document: Promise<object> | undefined;
  app.get("/openapi.json", async () => Response.json(await (document ??= openApiDocument())));
  app.get("/healthz", () => Response.json({ ok: true }));
  app.get("/readyz", async () => {
    const waiting = (await platform.cluster()).shards.filter(({ state }) => state !== "serving").length;
    if (waiting === 0 && !closing.aborted) return Response.json({ ready: true });
    return problemResponse(
      refuse("unavailable", closing.aborted ? "The node is stopping" : `${waiting} shards are not served yet`),
    );
  });
  app.notFound(({ req: { method, path } }) => {
    const allowed = served.filter((operation) => operation.path === path).map(({ method }) => method).join(", ");
    if (!allowed) {
      return problemResponse(refuse("not_found", `Cannot find ${quote(path)}: /openapi.json lists the routes`));
    }
    return problemResponse(refuse("method_not_allowed", `Cannot ${method} ${path}: it takes ${allowed}`), {
      allow: allowed,
    });
  });
  app.onError((error, { req }) => {
    if (error instanceof Failure) return problemResponse(refuse("unavailable", error.message));
    if (!req.raw.signal.aborted) {
      log("error", "request_failed", { route: req.path, cause: error.stack ?? error.message });
    }
    return problemResponse(
      refuse("internal", "Cannot serve the request: this is a bug in Ganglion. The node's log has the cause"),
    );
  });
  return (request) => {
    const refusal = refuseStrangers(request);
    return refusal ? problemResponse(refusal) : app.fetch(request);
  };
}

async function serve(operation: Operation, { req }: Context, { platform, closing }: AppSetting): Promise<Response> {
  const decoded = await decode(operation, req.raw, operation.path.includes(":") ? req.param() : {});
  if (isRefusal(decoded)) return problemResponse(decoded);
  const key = req.raw.headers.get("idempotency-key") ?? undefined;
  const badKey = key === undefined ? null : check(keySchema, { "Idempotency-Key": key }, operation.action);
  const prepared = isRefusal(badKey) ? badKey : await prepare(operation, decoded.request, platform, system, key);
  if (isRefusal(prepared)) return problemResponse(prepared);
  if (decoded.format === "csv") return await answerCsv(operation, prepared, req.query("limit") !== undefined);
  return decoded.format === "sse" ? answerStream(operation, prepared, closing) : await answerJson(operation, prepared);
}
