import type { Json } from "ganglion";
import type { Statement } from "./language.ts";

export interface Slot {
  name: string;
  /** Null if nothing is believed, or if it was forgotten. */
  value: Json;
}

const endOfTime = "9999-01-01";

/** Statements with the same topic replace one another. */
export function topicOf({ says, value }: Statement): string {
  return says === "residence" ? says : `preference ${value.toLowerCase()}`;
}

export function valueOf({ says, value }: Statement): Json {
  return says === "residence" ? value : { [says]: value };
}

/**
 * The slot that a statement belongs in. The ledger is asked, and nothing is remembered here, so that what was retracted
 * or forgotten can be learned again.
 */
export async function slotFor(statement: Statement): Promise<Slot> {
  if (statement.says === "residence") {
    const [fact] = await kernel.memory.asOf({ predicate: "residence", space: "default" });
    return { name: "residence", value: fact?.value ?? null };
  }
  const current = await preferenceAbout(statement.value);
  if (current) return current;
  // A late turn goes into the past of the slot that a later one has opened.
  const later = await preferenceAbout(statement.value, endOfTime);
  return { name: later?.name ?? await unusedName(), value: null };
}

/** What is read is linked to what is written, so it reads as few other facts as it can. */
async function preferenceAbout(thing: string, validAt?: string): Promise<Slot | undefined> {
  const facts = await kernel.memory.asOf({ space: "default", contains: thing, validAt });
  const fact = facts.find(({ predicate, value }) =>
    predicate.startsWith("preference.") && String(value?.likes ?? value?.dislikes).toLowerCase() === thing.toLowerCase()
  );
  return fact && { name: fact.predicate, value: fact.value };
}

/** Slots are numbered, and not named after the thing, because forgetting erases a value and leaves its predicate. */
async function unusedName(): Promise<string> {
  while (true) {
    const predicate = `preference.${await kernel.store.update("lastPreference", (last) => (last ?? 0) + 1)}`;
    // The count starts again under another cognet's name, or on an imported ledger.
    if ((await kernel.memory.asOf({ predicate, space: "default", validAt: endOfTime })).length === 0) return predicate;
  }
}
