import type { AddCommands } from "../../gateway/commands/program.ts";

export const simCommands: AddCommands[] = [];
