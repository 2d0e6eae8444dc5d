// Standard output and standard error, and how a whole value is printed on them.
const { inspect, unabridged } = require('print/inspect');
const { colour, escapeProse, noColour } = require('print/text');
const { settings } = require('settings');

/** A method of this name gives an object's text when it is printed by itself. It is called with inspect's options. */
const printed = Symbol('printed');

/** A method of this name gives what stands for an object under --json. */
const asData = Symbol('asData');

const environment = Object.fromEntries(host.environment().map(assignment => assignment.split(/=(.*)/s, 2)));

class Stream {
  /** @param {number} fd */
  constructor(fd) {
    this.fd = fd;
    this.isTTY = host.isTerminal(fd);
  }

  get colors() {
    return this.isTTY && !environment.NO_COLOR && environment.TERM !== 'dumb';
  }

  get paint() {
    return this.colors ? colour : noColour;
  }

  /** @param {unknown} text It is written as it is, with any control characters. */
  write(text) {
    host.write(this.fd, String(text));
    return true;
  }

  /**
   * A string stands for itself, and only a terminal needs its control characters escaped.
   * @param {any} value
   * @param {Doc} [overrides] Options for inspect.
   */
  format(value, overrides) {
    if (value === undefined) return '';
    if (typeof value === 'string') return this.isTTY ? escapeProse(value) : value;
    const options = {
      depth: settings.inspectDepth,
      compact: settings.inspectCompact,
      colors: this.colors,
      ...overrides,
    };
    return typeof value?.[printed] === 'function' ? value[printed](options) : inspect(value, options);
  }

  /**
   * @param {unknown[]} values
   * @param {Doc} [overrides]
   */
  print(values, overrides) {
    this.write(`${values.map(value => this.format(value, overrides)).join(' ')}\n`);
  }
}

const stdout = new Stream(1);
const stderr = new Stream(2);

/** Text that is laid out and escaped already. */
class Report {
  #text;
  #data;

  /**
   * @param {string} text
   * @param {unknown} [data] What --json prints instead.
   */
  constructor(text, data) {
    this.#text = text;
    this.#data = data;
  }

  toString() {
    return this.#text;
  }

  [printed]() {
    return this.#text;
  }

  [asData]() {
    return this.#data;
  }
}

/** @param {any} value */
function printAsJson(value) {
  const data = typeof value?.[asData] === 'function' ? value[asData]() : value;
  if (data === undefined) return;
  const text = require('bson/ejson').stringify(data, null, 2, { relaxed: settings.json === 'relaxed' }) ?? 'null';
  // JSON leaves these control characters as they are.
  stdout.write(`${text.replace(/[\x7F-\x9F]/g, found => `\\u00${found.charCodeAt(0).toString(16)}`)}\n`);
}

/** @param {unknown} value That of a statement which was typed, or given to --eval. */
function printResult(value) {
  if (settings.json) printAsJson(value);
  else if (value !== undefined) stdout.print([value]);
}

/** @param {unknown[]} values */
function printjson(...values) {
  if (settings.json) values.forEach(printAsJson);
  else stdout.print(values, { ...unabridged, compact: false });
}

const warnings = new Set();

/** @param {string} message It is shown once. */
function warn(message) {
  if (!warnings.has(message)) stderr.write(`${stderr.paint('yellow', 'Warning:')} ${escapeProse(message)}\n`);
  warnings.add(message);
}

module.exports = { Report, asData, environment, printResult, printed, printjson, stderr, stdout, warn };
