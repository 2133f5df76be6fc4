/** The manual's examples run. */

import { blocksOf, examplesOf, followPage, pages } from "./support/manual.ts";
import { testNode } from "./support/node.ts";
import { scratch } from "./support/scratch.ts";

const testedElsewhere = ["docs/getting-started.md", "docs/together.md"];

for (const page of pages.filter((page) => examplesOf(page).length > 0 && !testedElsewhere.includes(page))) {
  Deno.test(`the examples of ${page} do what it says`, async () => {
    await using node = await testNode({ partitions: 1 });
    await followPage(page, node.url);
  });
}

Deno.test("the manual's parts of cognets compile and load", async () => {
  await using node = await testNode({ partitions: 1 });
  const parts = pages.flatMap(blocksOf).filter(({ mark }) => mark === "cognet" || mark === "system");
  const files = parts.map(({ mark, code }, i) => {
    const system = `export default defineSystem({ reads: ["stimuli"], async run() {\n${code}} });`;
    // Once any component is declared, every other must be, so that example is a cognet of its own.
    const cognet = code.includes("declare global") ? "typed" : "loose";
    const file = mark === "system" || code.includes("defineSystem") ? `systems/part${i}.ts` : "main.ts";
    const rest = code.includes("export default")
      ? ""
      : `export default defineSystem({ reads: ["stimuli"], run() {} });`;
    return { cognet, file, text: mark === "system" ? system : code + rest };
  });
  for (const [cognet, own] of Map.groupBy(files, ({ cognet }) => cognet)) {
    using source = scratch(Object.fromEntries(own.map(({ file, text }) => [file, text])));
    await node.client.deploy(source.path, { name: cognet, bodies: "nobody" });
  }
});
