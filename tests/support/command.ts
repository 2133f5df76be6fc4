import { fileURLToPath } from "node:url";
import { assert } from "../assert.ts";
import { eventually } from "./eventually.ts";
import { doors } from "./node.ts";

export const projectFile = (path: string) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

interface Options {
  env?: Record<string, string>;
  cwd?: string;
  /** For Deno itself, such as a profiler's. */
  denoFlags?: string[];
  /** How long a node may take to listen. */
  startMsMax?: number;
}

/** Starts `ganglion` as a process of its own. What it has printed so far is in `stdout` and `stderr`. */
export function spawnGanglion(args: string[], { env, cwd, denoFlags = [] }: Options = {}) {
  const run = ["run", "-A", "--quiet", ...denoFlags, "--config", projectFile("deno.json")];
  const child = new Deno.Command(Deno.execPath(), {
    args: [...run, projectFile("main.ts"), ...args],
    env: { NO_COLOR: "1", ...env },
    cwd,
    stdin: "null",
    stdout: "piped",
    stderr: "piped",
  }).spawn();
  const printed = { stdout: "", stderr: "" };
  const collect = async (name: "stdout" | "stderr") => {
    for await (const text of child[name].pipeThrough(new TextDecoderStream())) printed[name] += text;
  };
  let hasEnded = false;
  const ended = Promise.all([child.status.finally(() => hasEnded = true), collect("stdout"), collect("stderr")])
    .then(([{ code }]) => ({ code, ...printed }));
  const kill = (signal: Deno.Signal) => {
    if (!hasEnded) child.kill(signal);
    return ended;
  };
  return { pid: child.pid, printed, ended, kill, [Symbol.asyncDispose]: async () => void await kill("SIGKILL") };
}

/** Runs `ganglion` to its end. */
export function ganglion(args: string[], options?: Options) {
  return spawnGanglion(args, options).ended;
}

/** Runs Deno itself to its end. */
export async function deno(args: string[], cwd: string) {
  const { code, stdout, stderr } = await new Deno.Command(Deno.execPath(), { args, cwd, env: { NO_COLOR: "1" } })
    .output();
  return { code, stdout: new TextDecoder().decode(stdout), stderr: new TextDecoder().decode(stderr) };
}

/** `ganglion up` as a process that can be killed, once it is listening. */
export async function spawnNode(dataDir: string, flags: string[] = [], options?: Options) {
  const process = spawnGanglion(["up", "--data", dataDir, "--port", "0", ...flags], options);
  const listening = eventually(() => {
    const url = /listening on (\S+)/.exec(process.printed.stdout)?.[1];
    assert(url || process.printed.stderr.startsWith("Cannot"), `The node has not started: ${process.printed.stderr}`);
    return url;
  }, options?.startMsMax ?? 60_000);
  const url = await listening.catch(() => undefined);
  if (!url) throw new Error(`The node did not start: ${(await process.kill("SIGKILL")).stderr}`);
  return { ...process, ...doors(url) };
}
