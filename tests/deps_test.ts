import { assert, assertEquals } from "./assert.ts";
import { projectFile } from "./support/command.ts";

const read = (path: string) => Deno.readTextFileSync(projectFile(path));

Deno.test("deps.ts needs no import map, and each library has one version", () => {
  const specifiers = [...read("deps.ts").matchAll(/(?:from |import\(\s*)"([^"]+)"/g)].map((match) => match[1] ?? "");
  assert(specifiers.length > 10);
  assertEquals(specifiers.filter((specifier) => !/^(npm:.+@|node:)/.test(specifier)), []);

  const text = ["deps.ts", "deno.json", "actors/cognet/sandbox/realm.ts"].map(read).join();
  const named = [...new Set(text.match(/npm:@?[^@"`]+@[^/"`]+/g))];
  const packageOf = (specifier: string) => specifier.slice(0, specifier.lastIndexOf("@"));
  assertEquals([...Map.groupBy(named, packageOf).values()].filter((versions) => versions.length > 1), []);
});
