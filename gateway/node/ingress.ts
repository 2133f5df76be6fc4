import { isRefusal, type Refusal } from "../../actors/refusal.ts";
import type { Log } from "../../actors/runtime/log.ts";
import type { IngressHandler } from "../../streams/ingress.ts";
import type { Caller } from "../auth/caller.ts";
import { problemOf } from "../http/problem.ts";
import { parseBody } from "../http/request.ts";
import { type Operation, prepare, refusalOf } from "../operation.ts";
import { publishStimuli } from "../operations/stimuli.ts";
import type { Platform } from "../platform.ts";

/** NATS says that a device may publish here, but not which device it is. */
const device: Caller = { actor: "ingress", trust: "claimed", rights: ["sense"], limits: {} };

/** Takes a message on the ingress subject exactly as `POST /v1/stimuli` takes its body, and answers as that does. */
export function ingress(platform: Platform, log: Log): IngressHandler {
  const operation: Operation = publishStimuli;
  async function publish(payload: Uint8Array, idempotencyKey?: string): Promise<unknown | Refusal> {
    const parsed = parseBody(payload, "records", `Cannot ${operation.action}`);
    const prepared = isRefusal(parsed)
      ? parsed
      : await prepare(operation, { stimuli: parsed.content }, platform, device, idempotencyKey);
    return isRefusal(prepared) ? prepared : await operation.run(prepared.input, prepared.call);
  }
  return async (payload, idempotencyKey) => {
    const answer = await publish(payload, idempotencyKey).catch((error) => refusalOf(error, log));
    if (!isRefusal(answer)) return answer;
    log("info", "ingress_refused", { code: answer.refused });
    return problemOf(answer);
  };
}
