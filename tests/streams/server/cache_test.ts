import { cacheFolder } from "../../../streams/server/cache.ts";
import { assertEquals } from "../../assert.ts";

Deno.test("the cache follows each system's convention", () => {
  const env = { HOME: "/home/ada", LOCALAPPDATA: "/local" };
  assertEquals(cacheFolder(env, "linux"), "/home/ada/.cache/ganglion");
  assertEquals(cacheFolder(env, "darwin"), "/home/ada/Library/Caches/ganglion");
  assertEquals(cacheFolder(env, "windows"), "/local/ganglion/cache");
  assertEquals(cacheFolder({}, "linux"), null);
});

Deno.test("XDG_CACHE_HOME moves the cache, unless it is relative", () => {
  assertEquals(cacheFolder({ HOME: "/home/ada", XDG_CACHE_HOME: "/fast" }, "darwin"), "/fast/ganglion");
  assertEquals(cacheFolder({ HOME: "/home/ada", XDG_CACHE_HOME: "fast" }, "linux"), "/home/ada/.cache/ganglion");
});
