/** The thread behind `playRoundsInThreads`. */

import process from "node:process";
import { parentPort, workerData } from "node:worker_threads";
import { playRounds } from "./rounds.ts";

let isStopped = false;
parentPort?.once("message", () => isStopped = true);
for await (const played of playRounds(workerData)) {
  parentPort?.postMessage(played);
  if (isStopped) break;
}
process.exit();
