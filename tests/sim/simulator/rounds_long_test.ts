import { playRounds, playRoundsInThreads } from "../../../sim/simulator/rounds.ts";
import { assertEquals } from "../../assert.ts";

const plans = [1, 2, 3].map((round) => ({ seed: 5, round, faults: 10 }));

Deno.test("rounds that are dealt out to threads go as they do in one", async () => {
  const inThreads = await Array.fromAsync(playRoundsInThreads(plans, 2));
  assertEquals(inThreads.map(({ round }) => round), [1, 2, 3]);
  assertEquals(inThreads, await Array.fromAsync(playRounds(plans)));
});
