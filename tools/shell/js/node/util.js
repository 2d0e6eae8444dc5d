// The everyday part of Node's util module.
const { inspect: inspectValue } = require('print/inspect');

/** @type {(value: unknown, options?: Doc) => string} */
function inspect(value, options = {}) {
  const limits = Object.entries({ depth: 2, ...options }).map(([name, limit]) => [name, limit ?? Infinity]);
  return inspectValue(value, Object.fromEntries(limits));
}

/** @param {unknown} value */
const plain = value => (typeof value === 'string' ? value : inspect(value));

/** @type {Record<string, (value: any) => unknown>} */
const directives = { s: plain, d: Number, i: parseInt, f: parseFloat, j: JSON.stringify, o: inspect, O: inspect };

/** @param {any[]} values */
function format(...values) {
  if (typeof values[0] !== 'string') return values.map(plain).join(' ');
  const [pattern, ...rest] = values;
  const fill = (whole, letter) => (letter === '%' ? '%' : rest.length > 0 ? directives[letter](rest.shift()) : whole);
  return [pattern.replace(/%([sdifjoO%])/g, fill), ...rest.map(plain)].join(' ');
}

/** @type {(a: any, b: any, strict: boolean) => boolean} */
function isDeepEqual(a, b, strict) {
  if (typeof a !== 'object' || typeof b !== 'object' || a === null || b === null)
    return Object.is(a, b) || (!strict && a == b);
  if (strict ? Object.getPrototypeOf(a) !== Object.getPrototypeOf(b) : Array.isArray(a) !== Array.isArray(b))
    return false;
  if (a instanceof Date || a instanceof RegExp) return inspect(a) === inspect(b);
  if (a instanceof Map || a instanceof Set) {
    return a.size === b.size && [...a].every(item => [...b].some(other => isDeepEqual(item, other, strict)));
  }
  const keys = Object.keys(a);
  return (
    keys.length === Object.keys(b).length &&
    keys.every(key => Object.hasOwn(b, key) && isDeepEqual(a[key], b[key], strict))
  );
}

module.exports = {
  format,
  inspect,
  /** @type {(a: unknown, b: unknown) => boolean} */
  isDeepStrictEqual: (a, b) => isDeepEqual(a, b, true),
  /** @type {(a: unknown, b: unknown) => boolean} */
  isDeepEqual: (a, b) => isDeepEqual(a, b, false),
};
