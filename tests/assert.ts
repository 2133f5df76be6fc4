/** The part of `@std/assert` that the tests use, with its names and signatures, on top of `node:assert/strict`. */
import strict from "node:assert/strict";

// deno-lint-ignore no-explicit-any
type ErrorClass<E extends Error> = abstract new (...args: any[]) => E;

export function assert(expr: unknown, msg?: string): asserts expr {
  strict.ok(expr, msg ?? "Expected a truthy value");
}

export function assertEquals<T>(actual: T, expected: T, msg?: string): void {
  strict.deepEqual(actual, expected, ...(msg === undefined ? [] : [msg]));
}

export function assertNotEquals<T>(actual: T, expected: T, msg?: string): void {
  strict.notDeepEqual(actual, expected, ...(msg === undefined ? [] : [msg]));
}

export function assertAlmostEquals(actual: number, expected: number, tolerance = 1e-7, msg?: string): void {
  assert(Math.abs(actual - expected) <= tolerance, msg ?? `Expected ${actual} within ${tolerance} of ${expected}`);
}

export function assertMatch(actual: string, expected: RegExp, msg?: string): void {
  strict.match(actual, expected, ...(msg === undefined ? [] : [msg]));
}

export function assertStringIncludes(actual: string, expected: string, msg?: string): void {
  assert(actual.includes(expected), msg ?? `Expected ${JSON.stringify(actual)} to include ${JSON.stringify(expected)}`);
}

export function assertObjectMatch(actual: object, expected: Record<PropertyKey, unknown>, msg?: string): void {
  assertEquals(narrow(actual, expected), expected, msg);
}

export function assertThrows<E extends Error>(fn: () => unknown, ErrorClass?: ErrorClass<E>, msgIncludes?: string): E {
  try {
    fn();
  } catch (error) {
    return checked(error, ErrorClass, msgIncludes);
  }
  strict.fail("Expected the function to throw");
}

export function assertRejects<E extends Error>(
  fn: () => PromiseLike<unknown>,
  ErrorClass?: ErrorClass<E>,
  msgIncludes?: string,
): Promise<E> {
  return Promise.resolve(fn()).then(
    () => strict.fail("Expected the function to reject"),
    (error) => checked(error, ErrorClass, msgIncludes),
  );
}

function checked<E extends Error>(error: unknown, ErrorClass?: ErrorClass<E>, msgIncludes?: string): E {
  if (!(error instanceof (ErrorClass ?? Error))) throw error;
  if (msgIncludes !== undefined) assertStringIncludes(error.message, msgIncludes);
  return error as E;
}

/** `actual`, without the object keys that `expected` doesn't mention. */
function narrow(actual: unknown, expected: unknown): unknown {
  if (Array.isArray(actual) && Array.isArray(expected)) return actual.map((item, i) => narrow(item, expected[i]));
  if (!isRecord(actual) || !isRecord(expected)) return actual;
  return Object.fromEntries(Object.keys(expected).map((key) => [key, narrow(actual[key], expected[key])]));
}

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
