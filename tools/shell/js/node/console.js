// The global console. As in mongosh, log is print and knows no % directives, and even error writes to standard
// output. Under --json that would spoil the data, so there it does not.
const { inspect } = require('print/inspect');
const { stderr, stdout } = require('print/output');
const { escapeControls } = require('print/text');
const { settings } = require('settings');

/** @type {Map<string, number>} */
const starts = new Map();
/** @type {Map<string, number>} */
const counts = new Map();

/** @param {unknown[]} values */
const log = (...values) => stdout.print(values);

/** @param {unknown[]} values */
const error = (...values) => (settings.json ? stderr : stdout).print(values);

/** @type {(data: any, columns?: string[]) => void} */
function table(data, columns) {
  if (data === null || typeof data !== 'object') return log(data);
  const entries = Object.entries(typeof data.toArray === 'function' ? data.toArray() : data);
  const isRow = value => value !== null && typeof value === 'object';
  const names = columns ?? [...new Set(entries.flatMap(([, row]) => (isRow(row) ? Object.keys(row) : [])))];
  const hasValues = entries.some(([, row]) => !isRow(row));
  const cell = value => {
    const depth = isRow(value) && !Array.isArray(value) && Object.keys(value).length > 2 ? -1 : 0;
    return inspect(value, { depth, maxArrayLength: 3, breakLength: Infinity, colors: stdout.colors });
  };
  const rows = entries.map(([index, row]) => [
    escapeControls(index),
    ...names.map(name => (isRow(row) && Object.hasOwn(row, name) ? cell(row[name]) : '')),
    ...(hasValues ? [isRow(row) ? '' : cell(row)] : []),
  ]);
  stdout.write(
    `${require('print/table').frame(['(index)', ...names.map(escapeControls), ...(hasValues ? ['Values'] : [])], rows)}\n`,
  );
}

/** @type {(label?: string, ...values: unknown[]) => void} */
function timeLog(label = 'default', ...values) {
  if (!starts.has(label)) return error(`there is no console.time("${label}")`);
  const elapsed = Date.now() - starts.get(label);
  log(`${label}: ${elapsed < 1000 ? `${elapsed}ms` : `${(elapsed / 1000).toFixed(3)}s`}`, ...values);
}

module.exports = {
  log,
  info: log,
  debug: log,
  warn: error,
  error,
  trace: error,
  table,
  dir: (value, options) =>
    void stdout.write(
      `${inspect(value, { depth: 2, ...options, ...(options?.depth === null && { depth: Infinity }) })}\n`,
    ),
  assert: (condition, ...values) =>
    condition ? undefined : error(`Assertion failed${values.length > 0 ? ':' : ''}`, ...values),
  group: (...labels) => (labels.length > 0 ? log(...labels) : undefined),
  groupEnd() {},
  count: (label = 'default') => log(`${label}: ${counts.set(label, (counts.get(label) ?? 0) + 1).get(label)}`),
  countReset: (label = 'default') => void counts.delete(label),
  time: (label = 'default') => void starts.set(label, Date.now()),
  timeLog,
  timeEnd(label = 'default') {
    timeLog(label);
    starts.delete(label);
  },
  clear: () => void (stdout.isTTY && stdout.write('\x1B[H\x1B[2J')),
};
