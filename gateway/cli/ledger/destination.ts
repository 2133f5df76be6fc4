import { Failure, messageOf } from "../../../streams/base/failure.ts";
import { writeAll } from "../../node/stderr.ts";
import { write } from "../terminal.ts";

/**
 * Runs `produce` with a way to write to `path`, or without one to standard output. A file that is there is only
 * replaced once the new one is whole.
 */
export async function writingTo<Result>(
  path: string | undefined,
  produce: (write: (text: string) => void) => Result | Promise<Result>,
): Promise<Result> {
  if (path === undefined || path === "-") return await produce(write);
  const existing = await Deno.lstat(path).catch(() => null);
  // A link, a pipe or a device is written through, since a rename would put a file in its place.
  const draft = existing && !existing.isFile ? path : `${path}.${Deno.pid}.partial`;
  const mode = existing?.mode ?? undefined;
  using file = orFailure(path, () => Deno.openSync(draft, { write: true, create: true, truncate: true, mode }));
  try {
    const result = await produce((text) => orFailure(path, () => writeAll(file, text)));
    if (draft !== path) orFailure(path, () => [file.syncSync(), Deno.renameSync(draft, path)]);
    return result;
  } catch (error) {
    if (draft !== path) await Deno.remove(draft).catch(() => {});
    throw error;
  }
}

export function makeFolder(path: string): void {
  orFailure(path, () => Deno.mkdirSync(path, { recursive: true }));
}

function orFailure<Result>(path: string, attempt: () => Result): Result {
  try {
    return attempt();
  } catch (error) {
    const cause = error instanceof Deno.errors.NotFound ? "its folder does not exist" : messageOf(error);
    throw new Failure(`Cannot write ${path}: ${cause.replace(/ \(os error .*/s, "")}. Name another place with --out.`);
  }
}
