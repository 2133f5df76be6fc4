import { dirname, relative, resolve } from "node:path";
import { assert, assertEquals } from "./assert.ts";
import { projectFile } from "./support/command.ts";

const layers = ["streams", "actors", "gateway", "sim"];

function sourcesIn(folder: string): string[] {
  return [...Deno.readDirSync(folder)].flatMap(({ name, isDirectory }) =>
    isDirectory ? sourcesIn(`${folder}/${name}`) : `${folder}/${name}`
  );
}

Deno.test("imports run one way, and only streams/ knows NATS", () => {
  const sources = layers.flatMap((layer, level) => sourcesIn(projectFile(layer)).map((file) => ({ file, level })));
  assert(sources.length > 100);
  const faults = sources.flatMap(({ file, level }) => {
    const text = Deno.readTextFileSync(file);
    const targets = [...text.matchAll(/(?:from |import\(?\s*)"(\.[^"]+)"/g)].map(([, path]) =>
      relative(projectFile(""), resolve(dirname(file), path))
    );
    const upward = targets.filter((target) => layers.indexOf(target.split("/")[0]) > level);
    const nats = level > 0 ? text.match(/\bload(Nats|JetStream|Kv|ObjectStore)\b/g) ?? [] : [];
    return [...upward, ...nats].map((what) => `${file} uses ${what}`);
  });
  assertEquals(faults, []);
});
