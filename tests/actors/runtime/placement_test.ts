import * as fc from "fast-check";
import { hash32 } from "../../../actors/runtime/partition.ts";
import { place } from "../../../actors/runtime/placement.ts";
import { assert, assertEquals, assertNotEquals } from "../../assert.ts";

Deno.test("every host gets an even share, and each shard's standby is its next owner", () => {
  const hostIds = fc.uniqueArray(fc.string({ minLength: 1 }), { minLength: 1, maxLength: 7 });
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 24 }), hostIds, (partitions, hosts) => {
      const shards = (["ledger", "cognet"] as const).flatMap((kind) =>
        Array.from({ length: partitions }, (_, partition) => ({ kind, partition }))
      );
      const places = place(shards, hosts);
      assertEquals(places, place(shards, hosts.toReversed()));
      assertEquals(places.size, shards.length);
      for (const prefix of ["", "ledger", "cognet"]) {
        const counts = hosts.map((host) =>
          [...places].filter(([shard, { owner }]) => shard.startsWith(prefix) && owner === host).length
        );
        assert(Math.max(...counts) - Math.min(...counts) <= 1, `${prefix}: ${counts}`);
      }
      for (const [shard, { owner, standby }] of places) {
        assertNotEquals(standby, owner);
        assertEquals(standby, place(shards, hosts.filter((host) => host !== owner)).get(shard)?.owner);
      }
    }),
    { seed: 1, numRuns: 60 },
  );
});

Deno.test("the hash that stores are partitioned by stays as it is", () => {
  assertEquals(["", "room-1", "鲸娘"].map(hash32), [2872998923, 1953490794, 2163887581]);
});
