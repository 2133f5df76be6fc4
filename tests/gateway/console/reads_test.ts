/** The reads that keep the console usable on a large store. */

import { assertEquals, assertObjectMatch } from "../../assert.ts";
import { testNode } from "../../support/node.ts";

const echo = `export default defineSystem({
  reads: ["stimuli"],
  writes: [],
  run({ stimuli }) {
    for (const { data } of stimuli) kernel.output("command", { value: data.values[0] ?? null });
  },
});`;

Deno.test("reads for large stores", async (t) => {
  let nowMs = Date.UTC(2026, 0, 1);
  await using node = await testNode({ wallMs: () => nowMs });
  const { api } = node;
  await node.deploy("echo", { "main.ts": echo });
  for (const [time, body] of [..."abcdabcdab"].entries()) {
    const stimuli = [0, 1, 2].map((i) => ({ body, channel: `/${i}`, time, values: [time * 10 + i] }));
    nowMs += 1_000;
    await api.call("publishStimuli", { stimuli, wait: true });
  }

  await t.step("newest first is the same feed backwards, whatever the size of its pages", async () => {
    for (const limit of [1, 2, 7, 100]) {
      const stimuli = await api.all("listStimuli", { body: "a", order: "newest", limit });
      assertEquals(stimuli.map(({ values }) => values?.[0]), [82, 81, 80, 42, 41, 40, 2, 1, 0]);
      const outputs = await api.all("listOutputs", { order: "newest", from: 7, limit });
      assertEquals(outputs.map(({ data }) => data.value), [92, 91, 90, 82, 81, 80, 72, 71, 70]);
    }
  });

  await t.step("a reading backwards can't be streamed, nor turn round", async () => {
    const { cursor } = await api.call("listOutputs", { order: "newest", limit: 1 });
    for (const query of ["order=newest&format=sse", `cursor=${cursor}`]) {
      assertObjectMatch(await node.http("GET", `/v1/outputs?${query}`), { status: 400 });
    }
  });

  await t.step("bodies are counted, and the silent ones can be listed", async () => {
    await api.call("declareBody", { id: "unheard", senses: [] });
    const silent = await api.all("listBodies", { silentSince: nowMs - 1_000, limit: 2 });
    assertEquals(silent.map(({ id }) => id), ["c", "d", "unheard"]);
    assertEquals(await api.all("listBodies", { body: "a", silentSince: nowMs - 1_000 }), []);
    const { shards } = await api.call("readCluster", {});
    assertEquals(shards.reduce((sum, { gauges }) => sum + (gauges.bodies ?? 0), 0), 5);
  });
});
