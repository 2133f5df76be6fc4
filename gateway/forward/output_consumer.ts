import type { InputOf, ItemOf } from "../client/api.ts";
import type { PatientApi } from "./patient_api.ts";

export type Output = ItemOf<"listOutputs">;
export type OutputFilter = Pick<InputOf<"listOutputs">, "type" | "cognet" | "bodies">;

/** Where a consumer starts that has no cursor yet. */
export type Start = "beginning" | "now";

/** Goes through the outputs, at least once and in order, from a cursor that the store keeps. */
export class OutputConsumer {
  #saved: string | undefined;
  #saving: Promise<void> | undefined;

  private constructor(
    private readonly node: PatientApi,
    private readonly bookmark: string,
    private readonly filter: OutputFilter,
    private cursor: string | undefined,
    /** Whether the store had a cursor under this name. */
    readonly resumes: boolean,
  ) {
    this.#saved = cursor;
  }

  static async open(node: PatientApi, name: string, filter: OutputFilter, start: Start): Promise<OutputConsumer> {
    const { value } = await node.call("readBookmark", { name });
    if (value !== null || start === "beginning") {
      return new OutputConsumer(node, name, filter, value ?? undefined, value !== null);
    }
    // Saved at once: a consumer that died before its first output would otherwise start from a later "now".
    const { cursor } = await node.call("listOutputs", { ...filter, cursor: "latest", limit: 1 });
    await node.call("saveBookmark", { name, value: cursor });
    return new OutputConsumer(node, name, filter, cursor, false);
  }

  /** Hands over one output at a time until `signal` aborts. The cursor passes it only once `deliver` has resolved. */
  async run(deliver: (output: Output) => Promise<void>, signal: AbortSignal): Promise<void> {
    const broken = new AbortController();
    const either = AbortSignal.any([signal, broken.signal]);
    const outputs = this.node.api.follow("listOutputs", { ...this.filter, cursor: this.cursor }, either);
    try {
      for await (const { item, cursor } of outputs) {
        if (either.aborted) break;
        await deliver(item);
        this.cursor = cursor;
        // Deliveries don't wait for the disk. A crash then repeats the few that the last save hadn't reached.
        this.#saving ??= this.#save().catch((error) => broken.abort(error));
      }
    } finally {
      await this.#saving;
    }
    broken.signal.throwIfAborted();
  }

  async #save(): Promise<void> {
    do {
      const { value } = await this.node.call("saveBookmark", { name: this.bookmark, value: this.cursor ?? "" });
      this.#saved = value ?? undefined;
    } while (this.#saved !== this.cursor);
    this.#saving = undefined;
  }
}
