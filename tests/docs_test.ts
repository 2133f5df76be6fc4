/** The manual's synopses and links are right. */

import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { programOf } from "../gateway/cli/program.ts";
import { commandGroups } from "../main.ts";
import { assert, assertEquals } from "./assert.ts";
import { anchorOf } from "./reference/markdown.ts";
import { projectFile } from "./support/command.ts";
import { blocksOf, pages, textOf } from "./support/manual.ts";

Deno.test("the manual names only commands and flags that exist", () => {
  const program = programOf(commandGroups);
  const lines = pages.flatMap(blocksOf).flatMap(({ code }) => code.match(/(?<=^(?:\$ )?ganglion )[^#\n]*/gm) ?? []);
  for (const line of lines) {
    const [first, second] = line.split(" ");
    const command = program.commands.find((each) => each.name() === first);
    assert(command, line);
    // A command's default subcommand has the flags that are written straight after it.
    const { options } = command.commands.find((each) => each.name() === second) ?? command.commands[0] ?? command;
    assertEquals(
      line.match(/--[a-z-]+/g)?.filter((flag) => !options.some(({ long }) => long === flag)) ?? [],
      [],
      line,
    );
  }
});

Deno.test("the README leads to every page", () => {
  assertEquals(pages.filter((page) => page !== "README.md" && !textOf("README.md").includes(`(${page})`)), []);
});

Deno.test("every link in the manual leads to a page and a heading", () => {
  const anchorsOf = (page: string) => textOf(page).match(/(?<=^#+ ).*/gm)?.map(anchorOf) ?? [];
  const broken = pages.flatMap((page) =>
    Array.from(textOf(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)).filter(([, path, anchor]) => {
      const target = path === "" ? page : join(dirname(page), path);
      return !existsSync(projectFile(target)) || (anchor !== undefined && !anchorsOf(target).includes(anchor));
    }).map(([link]) => `${page}: ${link}`)
  );
  assertEquals(broken, []);
});
