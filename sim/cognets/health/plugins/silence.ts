import { diagnose, patienceMs } from "../condition.ts";

/** A dead sensor sends nothing that could wake a system, so it takes a timer to notice one. */
export default definePlugin({
  // Timers are lost in every reset, and this hook follows every reset.
  "session.start"(): void {
    kernel.clock.every(60_000, () => {
      for (const { id, components } of ecs.query({ components: ["readings", "condition"] })) {
        const deadlineMs = components.readings.sensedMs + patienceMs("silentMinutes");
        // A sensor with a wrong clock has no new readings either, but it isn't silent.
        if (Date.now() > deadlineMs && components.condition !== "clock") diagnose(id, "silent", deadlineMs);
      }
    });
  },
});
