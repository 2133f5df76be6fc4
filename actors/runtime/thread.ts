import { loadComlink, type Remote } from "../../deps.ts";

export interface Thread<Api> extends Disposable {
  /** An error that it throws keeps its name and its message, but not its class. */
  remote: Remote<Api>;
  /** Rejects if the thread dies of an error that no call has caught. */
  failed: Promise<never>;
}

/** Runs a module that calls `serveThread`. */
export async function startThread<Api>(module: string): Promise<Thread<Api>> {
  const { wrap } = await loadComlink();
  const worker = new Worker(module, { type: "module" });
  const { promise: failed, reject } = Promise.withResolvers<never>();
  worker.onerror = (event): void => {
    event.preventDefault();
    reject(new Error(event.message));
  };
  await Promise.race([failed, new Promise((ready) => worker.addEventListener("message", ready, { once: true }))]);
  return { remote: wrap<Api>(worker), failed, [Symbol.dispose]: () => worker.terminate() };
}

export async function serveThread(api: object): Promise<void> {
  (await loadComlink()).expose(api);
  Reflect.get(globalThis, "postMessage")("ready");
}
