import { type Command, InvalidArgumentError } from "../../deps.ts";
import { parseDuration } from "../../streams/base/relative_time.ts";
import { type Right, rights } from "../api/access/caller.ts";
import type { InputOf } from "../client/api.ts";
import { accessCommand, type AccessFlags, withAccess } from "./access_options.ts";
import { required } from "./options.ts";
import { addWithVariables, shapeOptions } from "./store_options.ts";
import { printAnswer, printError, printJson, printTable } from "./terminal.ts";
import { instant, positive, repeated } from "./values.ts";

type CreateFlags = AccessFlags & InputOf<"createToken"> & { space?: string[] };

export function addToken(program: Command): void {
  const group = program.command("token").description("create, list or revoke the tokens that callers present");
  const create = accessCommand(group, "create [actor]", "print a new token; the first turns authentication on for good")
    .option("--actor <name>", "whom its writes are stored under; the same as the argument")
    .requiredOption("--rights <list>", `with commas, of: ${rights.join(", ")}`, rightsList)
    .option("--space <name>", "confine it to this space (repeatable)", repeated)
    .option("--bodies <glob>", "confine it to these bodies (repeatable)", repeated)
    .option("--expires <duration|time>", "refuse it after so long, such as 30d, or from this time on", expiry)
    .option("--rate <n>", "the requests a second that its actor may make", positive)
    .option("--stored <size>", "the bytes that its actor may have stored, such as 500MB or 2GiB", size)
    .action(createToken);
  addWithVariables(create, shapeOptions());
  accessCommand(group, "list", "show them, oldest first").action(listTokens);
  accessCommand(group, "revoke <id>", "revoke one, named by its id or by itself, on every gateway").action(revokeToken);
}

async function createToken(named: string | undefined, flags: CreateFlags, command: Command): Promise<void> {
  const { rights, space: spaces, bodies, expires, rate, stored } = flags;
  const request = { actor: required("actor", flags.actor, named), rights, spaces, bodies, expires, rate, stored };
  // Only an admin's token can be a store's first, so no other is a reason to make a store.
  const made = await withAccess(
    command,
    { mayCreate: rights.includes("admin") },
    (api) => api.call("createToken", request),
  );
  printAnswer(flags, made, made.token);
  if (!flags.json) printError(`Created the token ${made.id} for ${made.actor}. It can't be shown again.`);
  if (made.first) {
    printError("Authentication is now on, for good. Give commands a token with --token or GANGLION_TOKEN.");
  }
}

async function listTokens(flags: AccessFlags, command: Command): Promise<void> {
  const { tokens } = await withAccess(command, {}, (api) => api.call("listTokens", {}));
  if (flags.json) return printJson({ tokens });
  if (tokens.length === 0) return printError("There is no token, so authentication is off.");
  printTable(
    ["ID", "ACTOR", "RIGHTS", "SPACES", "BODIES", "QUOTA", "CREATED", "EXPIRES", "REVOKED"],
    tokens.map(({ id, actor, rights, spaces, bodies, rate, stored, createdTime, expiresTime, revokedTime }) => {
      const limits = [spaces, bodies].map((limit) => limit?.join(", ") ?? "-");
      const quota = [rate === undefined ? [] : `${rate}/s`, stored === undefined ? [] : `${stored} bytes`].flat();
      return [
        id,
        actor,
        rights.join(","),
        ...limits,
        quota.join(", ") || "-",
        createdTime,
        expiresTime ?? "-",
        revokedTime ?? "-",
      ];
    }),
  );
}

async function revokeToken(id: string, flags: AccessFlags, command: Command): Promise<void> {
  const token = await withAccess(command, {}, (api) => api.call("revokeToken", { id }));
  printAnswer(flags, token, `Revoked the token ${token.id} of ${token.actor}.`);
}

function rightsList(text: string, earlier: Right[] = []): Right[] {
  return text.split(",").reduce((list, word) => {
    const right = rights.find((each) => each === word.trim());
    if (!right) throw new InvalidArgumentError(`Give any of ${rights.join(", ")}, with commas between them.`);
    return [...list, right];
  }, earlier);
}

function expiry(text: string): number {
  const ms = parseDuration(text);
  return ms === null ? instant(text) : Date.now() + ms;
}

function size(text: string): number {
  const [, amount, prefix = "", binary] = /^(\d+(?:\.\d+)?) ?(?:([kmgt])(i)?)?b?$/i.exec(text) ?? [];
  const power = ["", "k", "m", "g", "t"].indexOf(prefix.toLowerCase());
  if (amount !== undefined) return Math.floor(Number(amount) * (binary ? 1024 : 1000) ** power);
  throw new InvalidArgumentError("Give a number of bytes, or one with a unit, such as 500MB or 2GiB.");
}
