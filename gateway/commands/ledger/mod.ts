import type { AddCommands } from "../program.ts";
import { addFactQueries } from "./facts.ts";
import { addFactWrites } from "./writes.ts";

export const ledgerCommands: AddCommands[] = [addFactQueries, addFactWrites];
