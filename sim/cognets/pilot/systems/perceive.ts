/** No brake stops the rover this hard, in metres a second squared. */
const jolt = -2;

/** Boils the range sensor and the IMU down to what steering needs. */
export default defineSystem({
  reads: ["stimuli"],
  writes: ["surroundings", "bump"],

  run({ stimuli }): void {
    const senses = kernel.body()?.senses ?? [];
    for (const { data: { channel, values, labels }, time, late, ahead } of stimuli) {
      // Steering by an old or misdated reading is worse than not steering: without commands the rover stops.
      if (late || ahead || values.length === 0) continue;
      const sense = senses.find((each) => each.channel === channel);
      if (sense?.profile === "range") {
        // The beams fan out from right to left. With only one, it stands for every direction.
        const third = Math.ceil(values.length / 3);
        const middle = Math.floor(values.length / 4);
        const surroundings = {
          right: Math.min(...values.slice(0, third)),
          ahead: Math.min(...values.slice(middle, values.length - middle)),
          left: Math.min(...values.slice(-third)),
          sensedMs: time.ms,
        };
        ecs.set({ id: "rover", components: { surroundings } });
      } else if (sense?.profile === "sensor_msgs/Imu") {
        const forward = values[(labels ?? sense.labels ?? []).indexOf("linear_acceleration.x")] ?? 0;
        if (forward < jolt) ecs.set({ id: "rover", components: { bump: { sensedMs: time.ms } } });
      }
    }
  },
});
