/** The trend is averaged over about this long. From one reading to the next it is mostly noise. */
const smoothingHours = 0.25;

/** Turns a thermometer's readings into the room's climate. The controller sees nothing but that. */
export default defineSystem({
  reads: ["stimuli"],
  writes: ["climate"],

  run({ stimuli }): void {
    const thermometer = kernel.body()?.senses.find((sense) => sense.profile === "temperature");
    for (const { data: { channel, values: [degrees] }, time, late, ahead } of stimuli) {
      if (channel !== thermometer?.channel || degrees === undefined) continue;
      // Neither a late reading nor one from a wrong clock says how warm the room is now.
      if (late || ahead) continue;
      const before = ecs.get("room", "climate") ?? { degrees, sensedMs: time.ms, trend: 0 };
      const hours = (time.ms - before.sensedMs) / 3_600_000;
      const trend = (before.trend * smoothingHours + degrees - before.degrees) / (smoothingHours + hours);
      ecs.set({ id: "room", components: { climate: { degrees, sensedMs: time.ms, trend } } });
    }
  },
});
