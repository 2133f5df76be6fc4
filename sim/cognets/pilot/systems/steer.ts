const cruise = { linear: 0.6, angular: 1.2 };
/** It stops to turn at the first distance, and only drives on at the second, so that it doesn't dither between. */
const [blockedMetres, clearMetres] = [0.6, 0.9];
const backOffMs = 1_000;

/**
 * Wanders, and keeps off the walls. It needn't ask who is driving: while an operator is, the kernel records its commands
 * and withholds them.
 */
export default defineSystem({
  reads: ["surroundings", "bump"],
  writes: ["turning"],

  run({ now }): void {
    const drive = kernel.body()?.controls.find(({ profile }) => profile === "geometry_msgs/Twist");
    const around = ecs.get("rover", "surroundings");
    if (!around) return;
    const command = (linear: number, angular: number): void =>
      kernel.output("command", { channel: drive?.channel, value: { linear, angular } });

    if (now < (ecs.get("rover", "bump")?.sensedMs ?? -Infinity) + backOffMs) return command(-cruise.linear / 2, 0);

    const roomier = around.left > around.right ? 1 : -1;
    const wasTurning = ecs.get("rover", "turning");
    const turning = around.ahead < (wasTurning ? clearMetres : blockedMetres) ? wasTurning ?? roomier : null;
    ecs.set({ id: "rover", components: { turning } });
    if (turning) return command(0, turning * cruise.angular);
    const isTight = Math.min(around.left, around.right) < blockedMetres;
    command(cruise.linear, isTight ? roomier * cruise.angular / 2 : 0);
  },
});
