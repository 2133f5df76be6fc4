import type { BenchNode } from "./bench.ts";
import type { Request } from "./load.ts";

/** Turns its belief over whenever the reading does. */
const lamp = `export default defineSystem({
  reads: ["stimuli"],
  writes: ["lit"],
  run({ stimuli }) {
    for (const { data } of stimuli) {
      const lit = data.values[0] > 365;
      if (lit === ecs.get("room", "lit")) continue;
      ecs.set({ id: "room", components: { lit } });
      kernel.memory.set({ predicate: "lit", value: lit });
    }
  },
});`;

/** Bodies with a light sensor each, and the requests that publish their readings. It counts what must follow from them. */
export class Lamps {
  stimuli = 0;
  beliefs = 0;
  readonly #lit: boolean[] = [];
  #rounds = 0;

  private constructor(readonly bodies: number) {}

  static async deploy(node: BenchNode, bodies: number) {
    await node.deploy("lamp", { "main.ts": lamp });
    return new Lamps(bodies);
  }

  /** One reading each for the next 1,000 bodies, of which one in a hundred has had its light switched. */
  round = () => {
    const length = Math.min(this.bodies, 1_000);
    const first = this.#rounds++ * length;
    return this.#publish(Array.from({ length }, (_, i) => {
      const [body, turn] = [(first + i) % this.bodies, Math.floor((first + i) / this.bodies)];
      return this.#reading(body, Math.floor((turn + body) / 100) % 2 === 1);
    }));
  };

  /** One reading that changes a belief. */
  flip = () => this.#publish([this.#reading(0, !this.#lit[0])]);

  isLit = (body: number) => this.#lit[body];

  /** The node's own counts, once it has handled everything. Each instance's start is a tick too. */
  get counts() {
    const { stimuli, bodies } = this;
    return { stimuliTotal: stimuli, ticksTotal: stimuli + bodies, instances: bodies, parked: 0 };
  }

  #reading(body: number, lit: boolean) {
    this.stimuli++;
    if (lit !== this.#lit[body]) this.beliefs++;
    this.#lit[body] = lit;
    return { body: `body-${body}`, channel: "/light", values: [lit ? 500 : 0] };
  }

  /** With `wait`, the answer comes once the ticks and their ledger writes are committed. */
  #publish(stimuli: object[]): Request {
    return { path: "/v1/stimuli?wait=true", body: JSON.stringify(stimuli) };
  }
}
