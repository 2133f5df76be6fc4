import type { AddCommands } from "../program.ts";
import { addFeed } from "./feed.ts";

export const sensorCommands: AddCommands[] = [addFeed];
