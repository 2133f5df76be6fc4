import { type Command, Option } from "../../../deps.ts";
import type { ForwardOptions } from "../../bridges/forwarder.ts";
import { printedProgress } from "../../bridges/progress.ts";
import { printAnswer, printError } from "../terminal.ts";
import { count } from "../../../streams/base/text.ts";
import { apiOf, asUsage, clientCommand, type ClientFlags, interruption } from "../options.ts";
import { repeated } from "../values.ts";

export function addForward(program: Command): void {
  clientCommand(program, "forward", "deliver outputs, such as alerts, to a webhook")
    .addOption(
      new Option("--type <type>", "the outputs to deliver").choices(["text", "command", "audio", "visual"])
        .makeOptionMandatory(),
    )
    .addOption(new Option("--webhook <url>", "where to POST them").env("GANGLION_WEBHOOK").makeOptionMandatory())
    .addOption(
      new Option("--header <header>", 'a header to send, as "Name: value"; repeatable').argParser(repeated)
        .env("GANGLION_WEBHOOK_HEADER"),
    )
    .addOption(
      new Option("--secret <base64>", "sign each request, as Standard Webhooks specifies")
        .env("GANGLION_WEBHOOK_SECRET"),
    )
    .option("--cognet <name>", "only this cognet's")
    .option("--bodies <glob>", "only these bodies'")
    .option("--name <name>", "the name of the cursor in the store (default: made from the webhook and the filters)")
    .addOption(
      new Option("--start <where>", "where a new cursor starts").choices(["beginning", "now"]).default("beginning"),
    )
    .action(forward);
}

async function forward(flags: ClientFlags & ForwardOptions): Promise<void> {
  const signal = interruption();
  const { Forwarder } = await import("../../bridges/forwarder.ts");
  const forwarder = asUsage(() => new Forwarder(flags, printedProgress(printError)));
  await forwarder.run(await apiOf(flags), signal);
  const { counts } = forwarder;
  const rejected = counts.rejected > 0 ? ` The webhook rejected ${counts.rejected}.` : "";
  printAnswer(flags, counts, `Delivered ${count(counts.delivered, "output")}.${rejected}`);
}
