/** Two things that only the C library can do. Neither is needed, so without glibc or the right to call it they do nothing. */

import { Buffer } from "node:buffer";

/** Linux's `O_RDONLY | O_NONBLOCK` and `F_SETPIPE_SZ`. */
const [readWithoutWaiting, setPipeSize] = [0o4000, 1031];
const pipeBytes = 2 ** 20;

const symbols = {
  open: { parameters: ["buffer", "i32"], result: "i32" },
  fcntl: { parameters: ["i32", "i32", "i32"], result: "i32" },
  close: { parameters: ["i32"], result: "i32" },
  malloc_trim: { parameters: ["usize"], result: "i32" },
} as const;

/**
 * Lets a process's standard input and output hold 1 MiB in place of 64 KiB. A pipe only moves between two turns of the
 * event loop, so through a narrow one a busy host and its child mostly wait for each other.
 */
export function widenPipes(pid: number): void {
  withLibc(({ open, fcntl, close }) => {
    for (const stream of [0, 1]) {
      const pipe = open(Buffer.from(`/proc/${pid}/fd/${stream}\0`), readWithoutWaiting);
      if (pipe < 0) continue;
      fcntl(pipe, setPipeSize, pipeBytes);
      close(pipe);
    }
  });
}

/** Gives freed memory back to the system. By itself glibc keeps all that lies below anything still in use. */
export function releaseFreeMemory(): void {
  withLibc(({ malloc_trim }) => malloc_trim(0n));
}

function withLibc(use: (libc: Deno.DynamicLibrary<typeof symbols>["symbols"]) => void): void {
  if (Deno.build.os !== "linux" || Deno.permissions.querySync({ name: "ffi" }).state !== "granted") return;
  let library: Deno.DynamicLibrary<typeof symbols>;
  try {
    library = Deno.dlopen("libc.so.6", symbols);
  } catch {
    return;
  }
  try {
    use(library.symbols);
  } finally {
    library.close();
  }
}
