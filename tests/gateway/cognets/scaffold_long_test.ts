import { assertEquals } from "../../assert.ts";
import { ganglion } from "../../support/command.ts";
import { scratch } from "../../support/scratch.ts";

// The folder's test imports mod.ts, so this checks the whole library.
Deno.test("a new cognet's folder has no type error, as an editor sees it", async () => {
  using folder = scratch();
  const cwd = folder.file("comfort");
  assertEquals((await ganglion(["new", cwd])).code, 0);
  const { code, stderr } = await new Deno.Command(Deno.execPath(), { args: ["check", "--quiet"], cwd }).output();
  assertEquals([code, new TextDecoder().decode(stderr)], [0, ""]);
});
