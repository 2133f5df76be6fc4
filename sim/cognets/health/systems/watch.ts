import type { Entry } from "ganglion";
import { alert, diagnose, patienceMs } from "../condition.ts";

/**
 * The profiles that are watched, each with the jump that a real room can't make and undo within two readings. Light can
 * make any jump and is the same all night, so its values are neither judged nor recorded.
 */
const jumps: Record<string, number | null> = { temperature: 5, co2: 1_000, illuminance: null };
const dayMs = 86_400_000;

/** Believes each reading at once, and takes it back if what follows shows that the sensor was at fault. */
export default defineSystem({
  reads: ["stimuli"],
  writes: ["readings", "condition"],

  run({ stimuli }): void {
    for (const [profile, jump] of Object.entries(jumps)) {
      const sensor = kernel.body()?.senses.find((sense) => sense.profile === profile);
      for (const reading of stimuli) if (reading.data.channel === sensor?.channel) watch(profile, jump, reading);
    }
  },
});

function watch(profile: string, jump: number | null, { data: { values: [value] }, time, late, ahead }: Entry): void {
  if (value === undefined) return;
  const last = ecs.get(profile, "readings");
  if (ahead) return diagnose(profile, "clock", time.receivedMs);
  if (last && time.ms < last.sensedMs - dayMs) return diagnose(profile, "clock", last.sensedMs);

  // The belief runs out unless it is renewed, so a dead sensor looks dead.
  const ttlMs = patienceMs("silentMinutes");
  const believe = (): string => kernel.memory.set({ predicate: profile, value, validFrom: time.ms, ttlMs }).factId;
  if (late) {
    // It fills in the past, and says nothing about how the sensor is now.
    if (jump !== null) believe();
    return;
  }

  if (
    last && jump !== null && Math.abs(last.value - last.earlier) > jump && Math.abs(value - last.earlier) < jump / 2
  ) {
    retract(last.facts, `a spike: ${last.value} between ${last.earlier} and ${value}`);
    alert(profile, `spiked to ${last.value}`);
    // The way back down is no jump of its own.
    last.value = last.earlier;
    last.facts = [];
  }

  const isRepeat = last?.value === value && last.facts.length > 0;
  const sameSinceMs = isRepeat ? last.sameSinceMs : time.ms;
  const facts = isRepeat ? last.facts : [];
  const isStuck = jump !== null && time.ms - sameSinceMs >= patienceMs("stuckMinutes");
  // The first of the equal readings may have been true, so it stays.
  if (isStuck) retract(facts.splice(1), `stuck at ${value}`);
  // A repeat only has to renew the belief in time, which also keeps the list of facts short.
  else if (jump !== null && time.ms - (facts.at(-1)?.sensedMs ?? -Infinity) >= ttlMs / 6) {
    facts.push({ factId: believe(), sensedMs: time.ms });
  }
  const readings = { value, sensedMs: time.ms, earlier: isRepeat ? value : last?.value ?? value, sameSinceMs, facts };
  ecs.set({ id: profile, components: { readings } });
  diagnose(profile, isStuck ? "stuck" : "ok", time.ms);
}

function retract(facts: { factId: string }[], reason: string): void {
  for (const { factId } of facts) kernel.memory.retract({ factId, reason });
}
