import type { Entry } from "ganglion";

/** Above this a room's own lights are on. Daylight alone stays under it. The param `litLux` overrides it. */
const litLux = 365;
/** A read of the ledger costs many times more than the rest of a tick, so it is made at most this often. */
const recheckMs = 5 * 60_000;
/** How many entries of the session's log are searched for the readings around a late one. */
const lookBack = 1_000;
/** How long a late reading speaks for when it is older than all of those. */
const loneReadingMs = 60_000;

export default defineSystem({
  reads: ["stimuli"],
  writes: ["occupancy"],

  async run({ stimuli }): Promise<void> {
    // The sensor is found by what it is, so the cognet fits any room, whatever its channels are called.
    const eye = kernel.body()?.senses.find((sense) => sense.profile === "illuminance");
    for (const reading of stimuli) {
      const { data: { channel, values: [lux] }, time, late, ahead } = reading;
      // A reading from the future comes from a wrong clock, so nobody knows when it was true.
      if (channel !== eye?.channel || lux === undefined || ahead) continue;
      const occupied = lux > (kernel.params().litLux ?? litLux);
      const belief = { predicate: "occupied", value: occupied, validFrom: time.ms };
      if (late) {
        // Only changes are written, so an open entry would also overrule the newer readings that changed nothing.
        kernel.memory.set({ ...belief, validTo: nextReadingMs(reading) });
        continue;
      }
      const before = ecs.get("room", "occupancy");
      const isSame = occupied === before?.occupied;
      if (isSame && time.ms < before.sensedMs + recheckMs) continue;
      ecs.set({ id: "room", components: { occupancy: { occupied, sensedMs: time.ms } } });
      // Nobody tells a cognet that its fact was retracted, so now and then it looks whether the ledger still agrees.
      const believed = isSame ? await kernel.memory.asOf({ predicate: "occupied", space: "default" }) : [];
      if (!believed.some(({ value }) => value === occupied)) kernel.memory.set(belief);
    }
  },
});

/** When the reading was sensed that follows a late one. */
function nextReadingMs({ data, time }: Entry): number {
  const { session } = kernel.store;
  const readings = session.get({ after: Math.max(time.seq - lookBack, session.firstSeq - 1) })
    .filter((entry) => entry.data.channel === data.channel);
  const later = readings.map((entry) => entry.time.ms).filter((ms) => ms > time.ms);
  const seesAll = later.length > 0 && readings.some((entry) => !entry.late && entry.time.ms <= time.ms);
  return Math.min(...later, seesAll ? Infinity : time.ms + loneReadingMs);
}
