import type { AddCommands } from "../program.ts";
import { addDeploy } from "./deploy.ts";

export const cognetCommands: AddCommands[] = [addDeploy];
