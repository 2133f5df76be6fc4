export type LogLevel = "info" | "warn" | "error";

/** Where a node reports what it is doing. `event` is a stable name; `fields` never hold users' values. */
export type Log = (level: LogLevel, event: string, fields: Record<string, string | number | boolean | null>) => void;
