import type { Command } from "../../deps.ts";
import { interruption } from "../../gateway/cli/options.ts";
import { integer } from "../../gateway/cli/values.ts";
import { defaults } from "../../gateway/node/defaults.ts";

export function addDemo(program: Command): void {
  program.command("demo").description("run a temporary node with a simulated building and its cognets")
    .option("--once", "simulate one day, print a summary and exit")
    .option("--rooms <n>", "how many rooms", integer(1, 500), 6)
    .option(
      "--port <n>",
      `the gateway's port; 0 takes any (default: ${defaults.port}, or any with --once)`,
      integer(0, 65_535),
    )
    .action(async ({ once = false, rooms, port }: { once?: boolean; rooms: number; port?: number }) => {
      const signal = interruption();
      const { runDemo } = await import("../demo/demo.ts");
      await runDemo({ once, rooms, signal, port: port ?? (once ? 0 : defaults.port) });
    });
}
