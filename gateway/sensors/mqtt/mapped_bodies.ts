import { bodyFields } from "../../../actors/cognet/requests.ts";
import { byteLength } from "../../../streams/format.ts";
import { limits } from "../../../streams/limits.ts";
import type { PatientApi } from "../../forward/patient_api.ts";
import type { Reading } from "../reading.ts";
import { type Sense, SenseSurvey } from "../senses.ts";
import { quote } from "../wording.ts";
import type { Control } from "./routes.ts";
import type { Tally } from "./tally.ts";

const declarationsAtOnceMax = 32;
/** A declaration that outgrew its limit would lose its controls, so a device that invents channels is cut off early. */
const senseBytesMax = limits.valueBytesMax / 2;

/**
 * The declarations of the bodies in a map. A cognet finds a valve among its body's controls, and only a declared body
 * has any. But a declared body learns no senses by itself, so they are added here as they show.
 */
export class MappedBodies {
  readonly #bodies = new Map<string, { senses: Map<string, Sense>; bytes: number }>();

  constructor(private readonly node: PatientApi, private readonly tally: Tally) {}

  /** Gives each body its controls. What others have said of it stays, and what this bridge said before is replaced. */
  async declare(mapped: ReadonlyMap<string, Control[]>, bridge: string): Promise<void> {
    const waiting = mapped.entries();
    const work = async (): Promise<void> => {
      for (const [id, controls] of waiting) await this.#declare(id, controls, bridge);
    };
    await Promise.all(Array.from({ length: declarationsAtOnceMax }, work));
  }

  /** Call it before publishing `readings`, so that the tick that brings a channel already knows it as a sense. */
  async learn(readings: readonly Reading[]): Promise<void> {
    const survey = new SenseSurvey();
    for (const reading of readings) if (this.#isNews(reading)) survey.add(reading);
    const bodies = survey.bodies()
      .map(({ id, senses }) => ({ id, senses: senses.filter((sense) => this.#take(id, sense)) }))
      .filter(({ senses }) => senses.length > 0);
    if (bodies.length > 0) await this.node.call("publishRows", { key: "mqtt", bodies });
  }

  /** Notes a sense, if its body has room for it. */
  #take(id: string, sense: Sense): boolean {
    const body = this.#bodies.get(id);
    if (!body) return false;
    const bytes = body.bytes + bytesOf(sense) - bytesOf(body.senses.get(sense.channel) ?? "");
    if (bytes > senseBytesMax || body.senses.size >= limits.sensesPerBodyMax) {
      this.tally.notice(`The body ${quote(id)} has too many channels to list. The rest are published all the same.`);
      return false;
    }
    body.bytes = bytes;
    body.senses.set(sense.channel, sense);
    return true;
  }

  #isNews({ body, channel, profile, values }: Reading): boolean {
    const senses = this.#bodies.get(body)?.senses;
    const known = senses?.get(channel);
    if (!known) return senses !== undefined;
    return (known.kind === "text" && values !== undefined) || (profile !== undefined && profile !== known.profile);
  }

  async #declare(id: string, controls: Control[], bridge: string): Promise<void> {
    const { bodies: [known] } = await this.node.call("listBodies", { body: id });
    const isKept = (other: Record<string, unknown>): boolean =>
      other.bridge !== bridge && !controls.some(({ channel }) => channel === other.channel);
    const own = controls.map(({ channel, profile, unit }) => ({ channel, profile, unit, bridge }));
    const { senses = [], frames = [] } = known ?? {};
    const body = bodyFields.parse({ id, senses, frames, controls: [...known?.controls.filter(isKept) ?? [], ...own] });
    await this.node.call("declareBody", { ...body, clock: "live" });
    this.#bodies.set(id, { senses: new Map(senses.map((sense) => [sense.channel, sense])), bytes: bytesOf(senses) });
  }
}

function bytesOf(value: unknown): number {
  return byteLength(JSON.stringify(value));
}
