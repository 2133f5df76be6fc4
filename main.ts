#!/usr/bin/env -S deno run -A
/** The `ganglion` command. */

import { addAudit } from "./gateway/commands/audit.ts";
import { addBackup } from "./gateway/commands/backup.ts";
import { cognetCommands } from "./gateway/commands/cognets/mod.ts";
import { ledgerCommands } from "./gateway/commands/ledger/mod.ts";
import { addMcp } from "./gateway/commands/mcp.ts";
import { runCommandLine } from "./gateway/commands/program.ts";
import { sensorCommands } from "./gateway/commands/sensors/mod.ts";
import { addStatus } from "./gateway/commands/status.ts";
import { addToken } from "./gateway/commands/token.ts";
import { addUp } from "./gateway/commands/up.ts";
import { simCommands } from "./sim/commands/mod.ts";
import { examples } from "./sim/examples.ts";

Deno.exit(
  await runCommandLine(Deno.args, {
    "Nodes": [addUp, addMcp, addStatus, addBackup],
    "Access": [addToken, addAudit],
    "Simulations": simCommands,
    "Cognets": cognetCommands(examples),
    "Sensors": sensorCommands,
    "The ledger": ledgerCommands,
  }),
);
