import type { Json } from "ganglion";
import { type Slot, slotFor, topicOf, valueOf } from "../slots.ts";
import { statementsIn } from "../statements.ts";

/** Each takes about three of the 1,000 calls that a tick may make. */
const topicsPerTickMax = 200;

/** Records what users say of themselves as state events. The evidence is the turn's id, and none of its text. */
export default defineSystem({
  reads: ["stimuli"],

  async run({ stimuli }): Promise<void> {
    // The ledger doesn't show a tick its own writes.
    const slots = new Map<string, Slot>();
    for (const { id, time, ahead, data: { role, content } } of stimuli) {
      if (role !== "user" || content === undefined || ahead) continue;
      for (const statement of statementsIn(content)) {
        const topic = topicOf(statement);
        if (slots.size === topicsPerTickMax && !slots.has(topic)) return kernel.emit("skipped", { from: id });
        const { name, value: old } = slots.get(topic) ?? await slotFor(statement);
        const value = valueOf(statement);
        const isRepeat = spelling(old) === spelling(value);
        slots.set(topic, { name, value: isRepeat ? old : value });
        if (isRepeat) continue;
        const kind = old === null ? "enablement" : statement.says === "residence" ? "migration" : "replacement";
        kernel.memory.stateEvent({ slot: name, old, new: value, kind, seq: time.seq, evidence: id, tier: "extracted" });
      }
    }
  },
});

function spelling(value: Json): string {
  return JSON.stringify(value).toLowerCase();
}
