export interface Labelled {
  turn: string;
  /** Such as "likes jazz". None for a trap. */
  stated: string[];
}

export function readLabelled(set: "development" | "held_out"): Labelled[] {
  const lines = Deno.readTextFileSync(new URL(`${set}.txt`, import.meta.url)).split("\n");
  return lines.filter((line) => line !== "" && !line.startsWith("#")).map((line) => {
    const [turn = "", stated] = line.split(" => ");
    return { turn: turn.replaceAll("\\n", "\n"), stated: stated?.split("; ") ?? [] };
  });
}
