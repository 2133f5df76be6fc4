import { signalChild } from "../../../streams/base/system_error.ts";

// A child that waits on its pipe ends with its parent. One in an endless loop never looks, so a shell watches for it.
const watched = `(while kill -0 $PPID && kill -0 $$; do sleep 2; done; kill -s KILL -- -$$) </dev/null >/dev/null 2>&1 &
exec "$@"`;

/** A Deno process for code that isn't trusted: no environment, a capped heap, and no life beyond this process's. */
export class Child {
  readonly process: Deno.ChildProcess;
  /** The start of what it wrote to standard error, once it has ended. */
  readonly complaints: Promise<string>;

  constructor(args: string[], heapBytesMax: number, env: Record<string, string> = {}) {
    const heap = `--v8-flags=--max-old-space-size=${Math.floor(heapBytesMax / 2 ** 20)}`;
    const command = [Deno.execPath(), "run", "--quiet", "--no-prompt", "--no-check", heap, ...args];
    const isWindows = Deno.build.os === "windows";
    const [program = "", ...rest] = isWindows ? command : ["/bin/sh", "-c", watched, "ganglion-sandbox", ...command];
    this.process = new Deno.Command(program, {
      args: rest,
      clearEnv: true,
      env: { ...moduleCacheEnv(), TZ: "UTC", NO_COLOR: "1", DENO_NO_UPDATE_CHECK: "1", ...env },
      // In a process group of its own, out of reach of the terminal's Ctrl-C. Windows ends a job's children itself.
      detached: !isWindows,
      stdin: "piped",
      stdout: "piped",
      stderr: "piped",
    }).spawn();
    this.complaints = headOf(this.process.stderr, 4_096);
  }

  kill(): void {
    signalChild(this.process, "SIGKILL");
  }
}

/** Reads a stream to its end, and keeps the first `lengthMax` characters. */
export async function headOf(stream: ReadableStream<Uint8Array>, lengthMax: number): Promise<string> {
  const decoder = new TextDecoder();
  let head = "";
  for await (const chunk of stream) if (head.length < lengthMax) head += decoder.decode(chunk, { stream: true });
  return head.slice(0, lengthMax);
}

/** What Deno itself needs to find or fetch the sandbox's modules. The child's code may read none of it. */
function moduleCacheEnv(): Record<string, string> {
  const names = [
    "DENO_DIR",
    "HOME",
    "XDG_CACHE_HOME",
    "LOCALAPPDATA",
    "USERPROFILE",
    "SYSTEMROOT",
    "NPM_CONFIG_REGISTRY",
    "PATH",
    "HTTPS_PROXY",
    "NO_PROXY",
    "DENO_CERT",
    "DENO_TLS_CA_STORE",
    "NODE_EXTRA_CA_CERTS",
  ];
  return Object.fromEntries(names.flatMap((name) => Deno.env.has(name) ? [[name, Deno.env.get(name) ?? ""]] : []));
}
