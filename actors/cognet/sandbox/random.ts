import { hash32 } from "../../runtime/partition.ts";

/** Numbers in [0, 1) that follow from `seed` alone (sfc32). Records depend on it: it must never change. */
export function seededRandom(seed: string): () => number {
  let [a, b, c, d] = [hash32(`a${seed}`), hash32(`b${seed}`), hash32(`c${seed}`), 1];
  const next = (): number => {
    const result = (a + b + d) | 0;
    d = (d + 1) | 0;
    a = b ^ (b >>> 9);
    b = (c + (c << 3)) | 0;
    c = (((c << 21) | (c >>> 11)) + result) | 0;
    return result >>> 0;
  };
  for (let i = 0; i < 12; i++) next();
  return () => ((next() >>> 5) * 2 ** 26 + (next() >>> 6)) / 2 ** 53;
}
