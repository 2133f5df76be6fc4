import { check, name } from "../../actors/fields.ts";
import { isRefusal, quote, refuse } from "../../actors/refusal.ts";
import type { Log } from "../../actors/runtime/log.ts";
import { type Context, type Hono, loadHono, z } from "../../deps.ts";
import { anybody } from "../auth/caller.ts";
import type { Metrics } from "../node/metrics.ts";
import { type Operation, prepare, refusalOf } from "../operation.ts";
import { operations } from "../operations/mod.ts";
import type { Platform } from "../platform.ts";
import { callerOf } from "./caller.ts";
import { refuseStrangers } from "./guard.ts";
import { openApiDocument } from "./openapi.ts";
import { problemResponse } from "./problem.ts";
import { decode } from "./request.ts";
import { answerCsv, answerJson, answerStream } from "./response.ts";

const hono = await loadHono();

export interface AppSetting {
  platform: Platform;
  log: Log;
  metrics: Metrics;
  /** Aborts when the node begins to stop, which ends the streams. */
  closing: AbortSignal;
  /** A node that is only a host answers for its health, and serves no operation. */
  servesOperations: boolean;
}

const keySchema = z.object({ "Idempotency-Key": name });

/** The HTTP door. */
export function createApp(setting: AppSetting): (request: Request) => Response | Promise<Response> {
  const { platform, log, metrics, closing } = setting;
  const app: Hono = new hono.Hono();
  const served: Operation[] = setting.servesOperations ? Object.values(operations) : [operations.readCluster];
  for (const operation of served) {
    app.on(operation.method, operation.path, async (c) => {
      const response = await serve(operation, c, setting).catch((error) => problemResponse(refusalOf(error, log)));
      metrics.countRequest(operation, response.status);
      return response;
    });
  }

  let document: Promise<object> | undefined;
  app.get("/openapi.json", async () => Response.json(await (document ??= openApiDocument())));
  app.get("/healthz", () => Response.json({ ok: true }));
  app.get(
    "/metrics",
    async () => new Response(await metrics.text(), { headers: { "content-type": metrics.contentType } }),
  );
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
  app.onError((error) => problemResponse(refusalOf(error, log)));
  return (request) => {
    const refusal = refuseStrangers(request);
    return refusal ? problemResponse(refusal) : app.fetch(request);
  };
}

async function serve(operation: Operation, { req }: Context, { platform, closing }: AppSetting): Promise<Response> {
  const caller = operation.right === "public" ? anybody : await callerOf(req.raw, platform);
  if (isRefusal(caller)) return problemResponse(caller);
  const decoded = await decode(operation, req.raw, operation.path.includes(":") ? req.param() : {});
  if (isRefusal(decoded)) return problemResponse(decoded);
  const key = req.raw.headers.get("idempotency-key") ?? undefined;
  const badKey = key === undefined ? null : check(keySchema, { "Idempotency-Key": key }, operation.action);
  const prepared = isRefusal(badKey) ? badKey : await prepare(operation, decoded.request, platform, caller, key);
  if (isRefusal(prepared)) return problemResponse(prepared);
  if (decoded.format === "csv") return await answerCsv(operation, prepared, req.query("limit") !== undefined);
  return decoded.format === "sse"
    ? await answerStream(operation, prepared, closing)
    : await answerJson(operation, prepared);
}
