import { name, text } from "../../actors/fields.ts";
import { z } from "../../deps.ts";
import { defineOperation } from "../operation.ts";

/** Room for a feed's cursor over the most partitions that a store can have. */
const valueCharsMax = 16_384;

const bookmark = z.object({ name: z.string(), value: z.string().nullable() }).meta({ id: "Bookmark" });

export const readBookmark = defineOperation({
  method: "GET",
  path: "/v1/bookmarks",
  summary: "What a consumer has saved under a name, or null",
  action: "read the bookmark",
  right: "read",
  reaches: "caller",
  input: z.strictObject({ name }),
  output: bookmark,
  run: async ({ name }, { platform }) => ({ name, value: (await platform.bookmarks.get(name))?.value ?? null }),
});

export const saveBookmark = defineOperation({
  method: "PUT",
  path: "/v1/bookmarks",
  summary: "Keep a consumer's place, such as a feed's cursor, in the store",
  action: "save the bookmark",
  right: ["write", "sense"],
  reaches: "caller",
  input: z.strictObject({ name, value: text.max(valueCharsMax) }),
  output: bookmark,
  run: async ({ name, value }, { platform }) => {
    await platform.bookmarks.put(name, value);
    return { name, value };
  },
});
