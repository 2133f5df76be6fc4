import { seededRandom } from "../actors/cognet/sandbox/random.ts";

/** Draws that follow from a key alone. No generator is carried along, so one more draw never shifts the others. */
export class Chance {
  readonly #next: () => number;

  constructor(...key: (string | number)[]) {
    this.#next = seededRandom(key.join("/"));
  }

  between(min: number, max: number): number {
    return min + (max - min) * this.#next();
  }

  /** A whole number from 0 up to, and without, `count`. */
  below(count: number): number {
    return Math.floor(this.between(0, count));
  }

  /** Bell-shaped around zero, and never beyond three deviations, so that noise is never mistaken for a fault. */
  noise(deviation: number): number {
    return deviation * (this.between(-1, 1) + this.between(-1, 1) + this.between(-1, 1));
  }
}
