import { isSupportedVersion, minimumServerVersion } from "../../../streams/server/mod.ts";
import { assertEquals } from "../../assert.ts";

Deno.test("the minimum version and all that follow it are supported", () => {
  const versions = [minimumServerVersion, "v2.10.23", "2.10.23+build.1", "2.10.100", "2.11.0", "2.12.0-RC.1", "3.0.0"];
  assertEquals(versions.filter(isSupportedVersion), versions);
});

Deno.test("older and unreadable versions are not", () => {
  assertEquals(
    ["2.10.22", "2.10.3", "2.10.23-RC.4", "2.9.99", "1.99.99", "2.11", "dev", ""].filter(isSupportedVersion),
    [],
  );
});
