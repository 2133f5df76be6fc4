/** `deno task bench [NAME...]`: measures real nodes, in processes of their own, with fsync on. Run it on an idle machine. */
import { failover } from "./failover.ts";
import { stimuli } from "./stimuli.ts";
import { writes } from "./writes.ts";

const seconds = 6;
const benchmarks = new Map([["writes", () => writes(seconds)], ["stimuli", () => stimuli(seconds)], [
  "failover",
  failover,
]]);

console.log(`Deno ${Deno.version.deno} on ${Deno.build.target}, ${navigator.hardwareConcurrency} cores`);
for (const name of Deno.args.length > 0 ? Deno.args : benchmarks.keys()) {
  const run = benchmarks.get(name);
  if (!run) throw new Error(`There is no benchmark ${name}. There are: ${[...benchmarks.keys()].join(", ")}`);
  await run();
}
