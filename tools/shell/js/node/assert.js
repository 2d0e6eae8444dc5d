// Node's assert module.
const { inspect, isDeepEqual, isDeepStrictEqual } = require('node/util');

class AssertionError extends Error {
  name = 'AssertionError';
  code = 'ERR_ASSERTION';
}

/** @param {string | Error} [message] */
function fail(message = 'failed') {
  throw message instanceof Error ? message : new AssertionError(message);
}

/** @type {(condition: unknown, message?: string | Error) => void} */
function assert(condition, message) {
  if (!condition) fail(message ?? `expected a true value, not ${inspect(condition)}`);
}

/** @type {Record<string, (actual: any, expected: any) => boolean>} */
const relations = {
  equal: (a, b) => a == b,
  strictEqual: Object.is,
  deepEqual: isDeepEqual,
  deepStrictEqual: isDeepStrictEqual,
  notEqual: (a, b) => a != b,
  notStrictEqual: (a, b) => !Object.is(a, b),
  notDeepEqual: (a, b) => !isDeepEqual(a, b),
  notDeepStrictEqual: (a, b) => !isDeepStrictEqual(a, b),
  match: (text, pattern) => pattern.test(text),
  doesNotMatch: (text, pattern) => !pattern.test(text),
};

for (const [name, holds] of Object.entries(relations)) {
  assert[name] = (actual, expected, message) => {
    if (!holds(actual, expected)) fail(message ?? `${name} fails for ${inspect(actual)} and ${inspect(expected)}`);
  };
}

/** @type {(error: any, expected: any) => boolean} That is a class, a test, a pattern, or some of its properties. */
function fits(error, expected) {
  if (expected instanceof RegExp) return expected.test(String(error));
  if (typeof expected === 'function')
    return expected.prototype instanceof Error || expected === Error ? error instanceof expected : expected(error);
  return Object.entries(expected).every(([key, value]) =>
    value instanceof RegExp ? value.test(error[key]) : isDeepStrictEqual(error[key], value),
  );
}

/** @type {(action: () => unknown, expected?: unknown, message?: string) => void} */
function throws(action, expected = {}, message = typeof expected === 'string' ? expected : undefined) {
  try {
    action();
  } catch (error) {
    return assert(
      typeof expected === 'string' || fits(error, expected),
      message ?? `another error was expected than ${error}`,
    );
  }
  fail(message ?? 'an error was expected');
}

module.exports = Object.assign(assert, {
  AssertionError,
  fail,
  ok: assert,
  throws,
  doesNotThrow: action => void action(),
});
