import { dirname, join } from "node:path";

/** A temporary folder holding `files`, removed when it goes out of scope. */
export function scratch(files: Record<string, string | Uint8Array> = {}) {
  const path = Deno.makeTempDirSync({ prefix: "ganglion-test-" });
  const write = (name: string, content: string | Uint8Array) => {
    const file = join(path, name);
    Deno.mkdirSync(dirname(file), { recursive: true });
    Deno.writeFileSync(file, typeof content === "string" ? new TextEncoder().encode(content) : content);
    return file;
  };
  for (const [name, content] of Object.entries(files)) write(name, content);
  return {
    path,
    write,
    file: (name: string) => join(path, name),
    [Symbol.dispose]: () => Deno.removeSync(path, { recursive: true }),
  };
}
