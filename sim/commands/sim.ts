import { type Command, InvalidArgumentError } from "../../deps.ts";
import { clientCommand } from "../../gateway/cli/options.ts";
import { duration, integer } from "../../gateway/cli/values.ts";
import { type FaultKind, faultKinds } from "../faults.ts";
import type { SimFlags } from "./run_world.ts";

/** One step is one request, and this many bodies' readings fit in one. */
const bodiesMax = 5_000;

export function addSim(program: Command): void {
  const sim = program.command("sim").description("run a simulated world against a node");

  worldCommand(sim, "building", "rooms with weather, people and heaters that obey commands", 3, "1d")
    .action(async (flags: SimFlags) => {
      const { runWorld } = await import("./run_world.ts");
      const { building, comfortCelsius } = await import("../building/room.ts");
      const columns = ["°C NOW", "HOURS OCCUPIED", `MEAN °C FROM ${comfortCelsius} THEN`, "HEAT, KWH"];
      await runWorld(building, { columns, example: "thermostat", flatOutMs: duration("1d") }, flags);
    });

  worldCommand(sim, "rover", "rovers with an IMU, a range sensor, a camera and an operator", 1, "2m")
    .action(async (flags: SimFlags) => {
      const { runWorld } = await import("./run_world.ts");
      const { rover } = await import("../rover/rover.ts");
      const columns = ["METRES DRIVEN", "BUMPS", "NEAREST MISS, M", "SECONDS OVERRIDDEN"];
      await runWorld(rover, { columns, example: "pilot", flatOutMs: duration("2m") }, flags);
    });
}

function worldCommand(sim: Command, name: string, description: string, bodies: number, flatOut: string): Command {
  return clientCommand(sim, name, description)
    .option("--bodies <n>", "how many", integer(1, bodiesMax), bodies)
    .option("--seed <n>", "the same seed gives the same world", integer(0), 1)
    .option("--speed <n>", "1 is real time, 60 a minute each second, and max as fast as the node goes", speed, 1)
    .option("--duration <time>", `how much to simulate (default: until Ctrl-C, or ${flatOut} at max speed)`, duration)
    .option("--step <time>", "the time between readings", duration)
    .option("--faults <kinds...>", `sensor faults: all, or any of ${faultKinds.join(", ")}`, faults);
}

function speed(text: string): number {
  // 0 is how other tools say it.
  if (text === "max" || text === "0") return Infinity;
  if (Number(text) > 0) return Number(text);
  throw new InvalidArgumentError("Give a number above 0, or max.");
}

function faults(text: string, earlier: FaultKind[] = []): FaultKind[] {
  const names = text.split(",");
  if (!names.every((name) => name === "all" || faultKinds.some((kind) => kind === name))) {
    throw new InvalidArgumentError(`Give all, or any of ${faultKinds.join(", ")}.`);
  }
  return faultKinds.filter((kind) => earlier.includes(kind) || names.includes(kind) || names.includes("all"));
}
