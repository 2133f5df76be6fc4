import { basename } from "node:path";
import { type Command, Option } from "../../../deps.ts";
import { hashOf } from "../../../streams/base/hash.ts";
import type { Device } from "../../bridges/mqtt/device_map.ts";
import type { MqttOptions } from "../../bridges/mqtt/options.ts";
import { printedProgress } from "../../bridges/progress.ts";
import { print, printAnswer, printError, printJson, printTable } from "../terminal.ts";
import { duration, pairs, repeated } from "../values.ts";
import { withValueFlags } from "./feed.ts";
import { apiOf, asUsage, clientCommand, type ClientFlags, interruption } from "../options.ts";

interface MqttFlags extends ClientFlags, MqttOptions {
  dryRun?: boolean;
}

export function addMqtt(program: Command): void {
  const command = clientCommand(program, "mqtt <broker>", "bridge an MQTT broker: stimuli in, commands out")
    .option("--topic <pattern>", "topics to read, such as zigbee2mqtt/{body}; repeatable", repeated)
    .option("--map <file>", "a table of devices, with the columns body, topic, prefix and command")
    .option("--ignore <filter>", "topics to leave out; repeatable", repeated)
    .option("--out <pattern>", "where commands go, such as zigbee2mqtt/{body}/set")
    .option("--rebirth", "ask Sparkplug nodes whose births were missed to send them again")
    .option("--bodies <glob>", "send only these bodies' commands")
    .addOption(new Option("--max-age <duration>", "drop older commands").argParser(duration).default(300_000, "5m"))
    .option("--profile <field=profile>", "what a field or channel senses, such as lux=illuminance; repeatable", pairs)
    .option("--time <field>", "the field that holds the device's time, or arrival");
  withValueFlags(command)
    .addOption(new Option("--username <name>", "the broker's user").env("GANGLION_MQTT_USERNAME"))
    .addOption(new Option("--password <password>", "that user's password").env("GANGLION_MQTT_PASSWORD"))
    .option("--ca <file>", "the authority of the broker's certificate")
    .option("--cert <file>", "this client's certificate")
    .option("--key <file>", "the key of that certificate")
    .option("--client-id <id>", "names the session (default: one that the store keeps for these topics)")
    .addOption(
      new Option("--mqtt-version <version>", "speak only this one (default: 5 if the broker can)").choices([
        "5",
        "3.1.1",
      ]),
    )
    .option("--dry-run", "check the flags and print the map, without a broker or a node")
    .action(mqtt);
}

async function mqtt(url: string, flags: MqttFlags): Promise<void> {
  const { topic: topics = [], map, out, bodies, clientId } = flags;
  const signal = interruption();
  const { BridgeLog, bridgeSetting, describe, readDeviceMap, runBridge } = await import("../../bridges/mqtt/mod.ts");
  const devices = map === undefined ? [] : await readDeviceMap(map, printError);
  const log = new BridgeLog(printedProgress(printError));
  const setting = asUsage(() => bridgeSetting(url, flags, devices, log));
  if (flags.dryRun) return printMap(devices, setting.routes.filters, flags);

  // Not the map's content: adding a device must not abandon the session and what it holds.
  const identity = clientId ?? [topics.toSorted(), map && basename(map), out, bodies];
  const name = hashOf(JSON.stringify([setting.address.shown, identity])).slice(0, 12);
  await runBridge(await apiOf(flags), { ...setting, name }, signal);
  printAnswer(flags, log.counts, `Stopped: ${describe(log.counts)}.`);
}

function printMap(devices: Device[], subscriptions: string[], { json }: MqttFlags): void {
  const rows = devices.map(({ body, topic, prefix, control }) => ({ body, topic: topic?.text, prefix, control }));
  if (json) return printJson({ devices: rows, subscriptions });
  if (rows.length > 0) {
    printTable(
      ["BODY", "TOPIC", "PREFIX", "COMMAND", "PROFILE", "UNIT"],
      rows.map(({ body, topic = "", prefix, control }) => {
        return [body, topic, prefix, control?.topic ?? "", control?.profile ?? "", control?.unit ?? ""];
      }),
    );
    print();
  }
  printTable(["SUBSCRIPTION"], subscriptions.map((filter) => [filter]));
}
