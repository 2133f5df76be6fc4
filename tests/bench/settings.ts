import { Command } from "../../deps.ts";
import { integer, positive, repeated } from "../../gateway/cli/values.ts";
import { type RowName, rows } from "./rows.ts";

export interface Settings {
  /** The rows to measure: those that were named, and their references. */
  rows: Set<RowName>;
  scale: number;
  seconds: number;
  repeats: number;
  denoFlag?: string[];
  dir?: string;
}

const isRow = (name: string): name is RowName => Object.hasOwn(rows, name);
const names = Object.keys(rows).filter(isRow);
const meantBy = (word: string) => isRow(word) ? [word] : names.filter((name) => name.startsWith(`${word}-`));

export const withRestate = ({ rows }: Settings) => [...rows].some((name) => name.startsWith("restate"));

export function readSettings(args: string[]): Settings {
  const command = new Command("deno task bench")
    .description("Measures real nodes beside Restate and bare JetStream, all with fsync on. Run it on an idle machine.")
    .argument("[rows...]", "the rows to measure; policy means each policy-… (default: all but soak)")
    .option("--scale <factor>", "multiplies the sizes of the stores, and the soak's length", positive, 1)
    .option("--seconds <n>", "how long each load lasts", positive, 4)
    .option("--repeats <n>", "how many runs a median is taken of", integer(1), 3)
    .option("--no-restate", "leave Restate out")
    .option("--no-floor", "leave bare JetStream out")
    .option("--deno-flag <flag>", "give each node's Deno a flag, such as --deno-flag=--cpu-prof-md", repeated)
    .option("--dir <dir>", "a folder on the disk to measure (default: in Ganglion's cache)")
    .addHelpText("after", `\nRows:\n${names.map((name) => `  ${name.padEnd(22)}${rows[name].work}`).join("\n")}`)
    .parse(args, { from: "user" });
  const { restate, floor, ...flags } = command.opts<Omit<Settings, "rows"> & { restate: boolean; floor: boolean }>();

  const unknown = command.args.find((word) => meantBy(word).length === 0);
  if (unknown) command.error(`Cannot measure ${unknown}: there is no such row. --help lists them.`, { exitCode: 2 });
  const named = command.args.length > 0
    ? command.args.flatMap(meantBy)
    : names.filter((name) => !name.startsWith("soak"));
  const wanted = named.flatMap((name) => [name, ...(rows[name].ratios ?? []).map(({ to }) => to).filter(isRow)]);
  const isLeftOut = (name: string) => (!restate && name.startsWith("restate")) || (!floor && name.startsWith("floor"));
  return { ...flags, rows: new Set(wanted.filter((name) => !isLeftOut(name))) };
}
