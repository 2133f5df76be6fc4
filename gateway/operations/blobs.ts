import { blobHash, blobUri } from "../../actors/cognet/entries.ts";
import { name } from "../../actors/fields.ts";
import { quote, refuse } from "../../actors/refusal.ts";
import { z } from "../../deps.ts";
import { defineOperation } from "../operation.ts";

const bytes = z.custom<Uint8Array>((value) => value instanceof Uint8Array).meta({ type: "string", format: "binary" });

export const uploadBlob = defineOperation({
  method: "POST",
  path: "/v1/blobs",
  summary: "Store a picture or a sound, and get the `ref` that a stimulus can carry",
  action: "store the blob",
  right: "sense",
  reaches: "bodies",
  input: z.strictObject({ bytes, mime: name.meta({ description: "The Content-Type, unless given." }) }),
  payload: { field: "bytes", as: "bytes" },
  output: z.object({ uri: z.string(), mime: z.string() }),
  run: async ({ bytes, mime }, { platform }) => ({ uri: blobUri(await platform.blobs.put(bytes)), mime }),
});

export const downloadBlob = defineOperation({
  method: "GET",
  path: "/v1/blobs",
  summary: "The bytes behind a `ref`",
  action: "read the blob",
  right: "read",
  reaches: "instances",
  input: z.strictObject({ uri: name }),
  output: bytes,
  run: async ({ uri }, { platform }) => {
    const hash = blobHash(uri);
    return (hash === null ? null : await platform.blobs.get(hash)) ??
      refuse("not_found", `Cannot read ${quote(uri)}: the store holds no such blob`);
  },
});
