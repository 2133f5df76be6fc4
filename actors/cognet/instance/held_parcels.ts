import type { Placed } from "../../../streams/journal.ts";
import type { OutboxParcel } from "../index/parcel.ts";
import type { InstanceId } from "../records/entries.ts";

const unrecordedItemsMax = 500;

/** The parcels of ticks in lockstep. They stay here until the conductor has no more use for them. */
export class HeldParcels {
  /** By step, and then by body. */
  readonly #steps = new Map<number, Map<string, Placed<OutboxParcel>[]>>();
  readonly #released = { count: 0, position: 0 };
  /** How far they have been released, if the journal doesn't know yet. */
  unrecordedProgress: number | null = null;

  add(step: number, parcel: Placed<OutboxParcel>): void {
    this.#steps.getOrInsertComputed(step, () => new Map()).getOrInsert(parcel.entry.body, []).push(parcel);
  }

  ofStep(step: number): OutboxParcel[] {
    return [...this.#steps.get(step)?.values() ?? []].flat().map(({ entry }) => entry);
  }

  ofInstance(step: number, { cognet, body }: InstanceId): OutboxParcel[] {
    return this.#steps.get(step)?.get(body)?.map(({ entry }) => entry).filter((each) => each.cognet === cognet) ?? [];
  }

  /** Unless that is the end of a run, the journal hears of it only now and then, which spares the index many small steps. */
  releaseBefore(step: number, { isEnd = false } = {}): void {
    for (const [n, bodies] of this.#steps) {
      if (n >= step) continue;
      for (const parcels of bodies.values()) {
        this.#released.count += parcels.length;
        this.#released.position = Math.max(this.#released.position, parcels.at(-1)?.position ?? 0);
      }
      this.#steps.delete(n);
    }
    if (this.#released.count < (isEnd ? 1 : unrecordedItemsMax)) return;
    [this.unrecordedProgress, this.#released.count] = [this.#released.position, 0];
  }
}
