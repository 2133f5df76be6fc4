declare global {
  interface CognetStoreSchema {
    /** The number of the last `preference.N` slot that was opened. */
    lastPreference: number;
  }
}

export {};
