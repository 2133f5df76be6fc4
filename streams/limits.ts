const KiB = 1024;
const MiB = 1024 * KiB;

/** Every bound that Ganglion keeps, with the unit last. */
export const limits = {
  // What callers may send.
  nameBytesMax: 512,
  valueBytesMax: 256 * KiB,
  valueLevelsMax: 64,
  requestBytesMax: 16 * MiB,
  requestItemsMax: 50_000,
  blobBytesMax: 32 * MiB,
} as const;
