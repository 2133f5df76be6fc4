import { type Build, buildCognet } from "../../actors/cognet/deploy/bundle.ts";
import type { Api } from "../../gateway/client/api.ts";
import { type Example, exampleFolder } from "../../sim/examples.ts";
import { recordedStartMs } from "../../sim/simulation.ts";

const builds = new Map<Example, Promise<Build>>();

/** Deploys example cognets. Each is compiled once for a test file. */
export async function deploy(api: Api, ...names: Example[]) {
  await Promise.all(names.map(async (name) => {
    await api.call("deployCognet", await builds.getOrInsertComputed(name, () => buildCognet(exampleFolder(name))));
  }));
}

/** The time that many minutes into a simulated day, and back. */
export const at = (minutes: number) => recordedStartMs + minutes * 60_000;
export const minuteOf = (time: string | null) => time === null ? null : (Date.parse(time) - recordedStartMs) / 60_000;

/** Each stretch of a predicate as [value, from, to], in minutes. */
export async function stretches(api: Api, subject: string, predicate: string) {
  const facts = await api.all("timeline", { subject, predicate });
  return facts.map(({ value, validFrom, validTo }) => [value, minuteOf(validFrom), minuteOf(validTo)]);
}

export async function commands(api: Api, body: string) {
  return (await api.all("listOutputs", { body, type: "command" })).map(({ data }) => data.value);
}
