import type { AddCommands } from "../program.ts";
import { addFactQueries } from "./facts.ts";
import { addNotes } from "./notes.ts";
import { addPolicy } from "./policy.ts";
import { addProbes } from "./probe.ts";
import { addRecall } from "./recall.ts";
import { addSlotViews } from "./slots.ts";
import { addTransfer } from "./transfer.ts";
import { addFactWrites } from "./writes.ts";

export const ledgerCommands: AddCommands[] = [
  addFactQueries,
  addSlotViews,
  addFactWrites,
  addNotes,
  addRecall,
  addPolicy,
  addTransfer,
  addProbes,
];
