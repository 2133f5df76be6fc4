/** Follows a page of the manual as a reader would. docs/internals.md says what the marks on its blocks mean. */

import { readdirSync } from "node:fs";
import { assert, assertEquals, assertMatch, assertStringIncludes } from "../assert.ts";
import { projectFile } from "./command.ts";
import { scratch } from "./scratch.ts";

export const pages = ["README.md", ...readdirSync(projectFile("docs")).map((name) => `docs/${name}`)]
  .filter((page) => page.endsWith(".md"));

export const textOf = (page: string) => Deno.readTextFileSync(projectFile(page));

export const blocksOf = (page: string) =>
  Array.from(
    textOf(page).matchAll(/^```(\w+)(?: (\S+))?\n([^]*?)^```/gm),
    ([, language = "", mark = "", code = ""]) => ({ language, mark, code }),
  );

/** The blocks that are run, the files that they need, and what they print. */
export const examplesOf = (page: string) =>
  blocksOf(page).filter(({ language, mark }) =>
    mark ? /^(file=|printed$)/.test(mark) : ["console", "sh", "ts", "python"].includes(language)
  );

/** In what a command is said to print, three dots stand for anything, and columns may have any width. */
function patternOf(shown: string): RegExp {
  const literal = (text: string) => text.split(/ +/).map(RegExp.escape).join(" +");
  return new RegExp(`^${shown.trim().split("...").map(literal).join("[^]*")}$`);
}

/** How an answer starts that comes with the exit code 1. */
const negativeAnswer = /^(Failed|The first difference|Denied|Cannot)|^\d+ of \d+ bod.* differ/m;

/**
 * Writes a page's files and runs its examples, in an empty folder and against the node at `url`. Gives the first two
 * words of each command whose output the page shows.
 */
export async function followPage(page: string, url: string): Promise<string[]> {
  using shell = readersShell(url);
  const ran: string[] = [];
  let printed = "";
  for (const { language, mark, code } of examplesOf(page)) {
    const [, file = ""] = mark.split("=");
    if (language === "diff") {
      const [before = "", after = ""] = code.split("\n").map((line) => line.slice(1));
      const { stdout: source } = await shell.run(`cat ${file}`);
      assertStringIncludes(source, before);
      await shell.save(file, source.replace(before, after));
    } else if (file) {
      await shell.save(file, code);
    } else if (mark === "printed") {
      assertMatch(printed.trim(), patternOf(code), `The example printed:\n${printed}`);
    } else if (language === "console") {
      for (const [, command = "", shown = ""] of code.matchAll(/^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)/gm)) {
        ran.push(command.split(" ", 2).join(" "));
        const { code, stdout, stderr } = await shell.run(command);
        assertMatch(stdout.trim(), patternOf(shown), `${command} printed:\n${stdout}${stderr}`);
        assertEquals(code, negativeAnswer.test(stdout) ? 1 : 0, `${command} exited with ${code}:\n${stdout}${stderr}`);
      }
    } else {
      const { stdout, stderr } = await (language === "sh" ? shell.run(code) : shell.runProgram(language, code));
      assert(!/^(Cannot|error|Traceback|bash:|curl:)/m.test(stderr), stderr);
      printed = stdout;
    }
  }
  return ran;
}

/** A shell with `ganglion` installed, which keeps its folder, variables and functions from one script to the next. */
function readersShell(url: string) {
  const denoRun = `"${Deno.execPath()}" run -A --quiet --config "${projectFile("deno.json")}"`;
  const folder = scratch({
    "bin/ganglion": `#!/bin/sh\nexec ${denoRun} "${projectFile("main.ts")}" "$@"\n`,
    "bin/deno": `#!/bin/sh\nexec "${Deno.execPath()}" "$@"\n`,
    "state": "chmod +x bin/*; mkdir work; cd work",
  });
  const env = { PATH: `${folder.file("bin")}:${Deno.env.get("PATH")}`, GANGLION_URL: url, NO_COLOR: "1" };
  const local = (text: string) => text.replaceAll("http://127.0.0.1:7411", url);
  const keepState = `trap '{ export -p; declare -f; echo "cd \\"$PWD\\""; } > "${folder.file("state")}"' EXIT`;

  async function run(script: string) {
    const args = ["-c", `source ./state; set -a; ${keepState}\n${local(script)}`];
    const { code, stdout, stderr } = await new Deno.Command("bash", { args, cwd: folder.path, env }).output();
    return { code, stdout: new TextDecoder().decode(stdout), stderr: new TextDecoder().decode(stderr) };
  }

  return {
    run,
    save: (file: string, text: string) =>
      run(`mkdir -p $(dirname ${file}); cp "${folder.write("saved", text)}" ${file}`),
    runProgram(language: string, code: string) {
      const program = local(code).replace('from "ganglion"', `from ${JSON.stringify(projectFile("mod.ts"))}`);
      return run(`${language === "ts" ? denoRun : "python3"} "${folder.write(`example.${language}`, program)}"`);
    },
    [Symbol.dispose]: () => folder[Symbol.dispose](),
  };
}
