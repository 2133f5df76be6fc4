import type { Condition } from "./state.ts";

/** How long a sensor may say nothing, or the very same thing. Params of the same names override these. */
const defaults = { silentMinutes: 30, stuckMinutes: 60 };

const news: Record<Condition, string> = {
  ok: "is working again",
  silent: "has gone silent",
  stuck: "is stuck",
  clock: "has a wrong clock",
};

export function patienceMs(name: keyof typeof defaults): number {
  const minutes = Number(kernel.params()[name]);
  return Math.ceil(60_000 * (minutes > 0 ? minutes : defaults[name]));
}

/** Records a change in a sensor's condition, as of when it began, and tells people of it. */
export function diagnose(profile: string, condition: Condition, sinceMs: number): void {
  const before = ecs.get(profile, "condition");
  if (condition === before) return;
  ecs.set({ id: profile, components: { condition } });
  kernel.memory.set({ predicate: `${profile}.sensor`, value: condition, validFrom: sinceMs });
  if (before !== null || condition !== "ok") alert(profile, news[condition]);
}

export function alert(profile: string, what: string): void {
  kernel.output("text", { channel: "/alerts", content: `The ${profile} sensor ${what}` });
}
