import type { AddCommands } from "../program.ts";
import { addCheck } from "./check.ts";
import { addDeploy } from "./deploy.ts";
import { addNew } from "./new.ts";
import { addParams } from "./params.ts";
import { addParked } from "./parked.ts";
import { addReplay } from "./replay.ts";
import { addSessions } from "./sessions.ts";

export const cognetCommands: AddCommands[] = [
  addNew,
  addDeploy,
  addCheck,
  addReplay,
  addParams,
  addSessions,
  addParked,
];
