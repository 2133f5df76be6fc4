import { loadEsbuild } from "../../../deps.ts";

type Esbuild = Awaited<ReturnType<typeof loadEsbuild>>;

let users = 0;

/** Lends out esbuild. All builds share its one process, so that is stopped only when the last of them is done. */
export async function withEsbuild<Result>(use: (esbuild: Esbuild) => Promise<Result>): Promise<Result> {
  const esbuild = await loadEsbuild();
  users++;
  try {
    return await use(esbuild);
  } finally {
    if (--users === 0) await esbuild.stop();
  }
}
