/** Above this a room's own lights are on. Daylight alone stays under it. The param `litLux` overrides it. */
const litLux = 365;

export default defineSystem({
  reads: ["stimuli"],
  writes: ["occupancy"],

  run({ stimuli }): void {
    // The sensor is found by what it is, so the cognet fits any room, whatever its channels are called.
    const eye = kernel.body()?.senses.find((sense) => sense.profile === "illuminance");
    for (const { data, time } of stimuli) {
      const [lux] = data.values;
      if (data.channel !== eye?.channel || lux === undefined) continue;
      const occupied = lux > (kernel.params().litLux ?? litLux);
      if (occupied === ecs.get("room", "occupancy")?.occupied) continue;
      ecs.set({ id: "room", components: { occupancy: { occupied, sensedMs: time.ms } } });
      kernel.memory.set({ predicate: "occupied", value: occupied, validFrom: time.ms });
    }
  },
});
