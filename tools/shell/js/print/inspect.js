// Any value as text, the way that mongosh shows it.
const { enclose, inColumns } = require('print/layout');
const { colour, escapeControls, escapeProse, noColour, quote } = require('print/text');

/** A method of this name gives an object's text. It is called with a function that formats a part, and a Painter. */
const notation = Symbol('notation');

const defaults = { depth: 6, compact: 3, breakLength: 80, maxArrayLength: 100, maxStringLength: 10000, colors: false };
const unabridged = { depth: Infinity, maxArrayLength: Infinity, maxStringLength: Infinity };

/**
 * @param {number} count
 * @param {string} noun
 */
const counted = (count, noun) => `${count} ${noun}${count === 1 ? '' : 's'}`;

/** @param {object} value */
function className(value) {
  const prototype = Object.getPrototypeOf(value);
  return prototype === null ? null : escapeControls(String(prototype.constructor?.name || 'Object'));
}

/** @param {unknown} value */
const isList = value => Array.isArray(value) || (ArrayBuffer.isView(value) && 'length' in value);

/** @param {object} value */
function shownKeys(value) {
  const isIndex = key => /^(0|[1-9]\d*)$/.test(key);
  const names =
    isList(value) || value instanceof String ? Object.keys(value).filter(key => !isIndex(key)) : Object.keys(value);
  const symbols = Object.getOwnPropertySymbols(value).filter(
    key => Object.getOwnPropertyDescriptor(value, key).enumerable,
  );
  return [...names, ...symbols];
}

/** Formats one value. */
class Inspector {
  indent = 0;
  /** @type {object[]} From the outermost to the one being formatted. */
  ancestors = [];
  /** @type {object[]} Those that hold themselves. */
  circular = [];
  /** The level of the latest object that was opened, by which its ancestors tell how much lies below them. */
  latestLevel = 0;

  /** @param {Partial<typeof defaults>} options */
  constructor(options) {
    Object.assign(this, defaults, options);
    this.paint = this.colors ? colour : noColour;
  }

  /** @param {unknown} value */
  format(value) {
    switch (typeof value) {
      case 'string':
        return this.string(value);
      case 'number':
        return this.paint('yellow', Object.is(value, -0) ? '-0' : String(value));
      case 'bigint':
        return this.paint('yellow', `${value}n`);
      case 'boolean':
        return this.paint('yellow', String(value));
      case 'symbol':
        return this.paint('green', escapeControls(value.toString()));
      case 'undefined':
        return this.paint('grey', 'undefined');
      default:
        return value === null ? this.paint('bold', 'null') : this.object(value);
    }
  }

  /** @param {string} whole */
  string(whole) {
    const text = whole.slice(0, this.maxStringLength);
    const rest = whole.length - text.length;
    const lines = text.length > Math.max(16, this.breakLength - this.indent - 4) ? text.split(/(?<=\n)/) : [text];
    const shown = lines.map(line => this.paint('green', quote(line))).join(` +\n${' '.repeat(this.indent + 2)}`);
    return rest > 0 ? `${shown}... ${counted(rest, 'more character')}` : shown;
  }

  /** @param {unknown} value */
  nested(value) {
    this.indent += 2;
    const text = this.format(value);
    this.indent -= 2;
    return text;
  }

  /** @param {any} value */
  object(value) {
    if (typeof value[notation] === 'function') {
      const part = inner => inspect(inner, { colors: this.colors, depth: this.depth - this.ancestors.length });
      return this.indented(value[notation](part, this.paint));
    }
    if (this.ancestors.includes(value)) {
      if (!this.circular.includes(value)) this.circular.push(value);
      return this.paint('cyan', `[Circular *${this.circular.indexOf(value) + 1}]`);
    }
    const keys = shownKeys(value);
    const atom = this.atom(value);
    if (atom !== undefined && keys.length === 0) return atom;
    const [opening, closing] = atom === undefined ? this.brackets(value) : [`${atom} {`, '}'];
    const size = isList(value) ? value.length : value instanceof Map || value instanceof Set ? value.size : 0;
    if (keys.length + size === 0) return opening + closing;

    const level = this.ancestors.length;
    if (level > this.depth) return this.paint('cyan', `[${className(value) ?? 'Object: null prototype'}]`);
    this.latestLevel = level;
    this.ancestors.push(value);
    const entries = [...this.elements(value), ...keys.map(key => this.property(value, key))];
    this.ancestors.pop();

    const numeric = isList(value) && entries.every((_, at) => ['number', 'bigint'].includes(typeof value[at]));
    const mayGroup = isList(value) && entries.length > 6 && this.compact >= 1;
    const rows = mayGroup
      ? inColumns(entries, this, { numeric, hasRemark: entries.length > this.maxArrayLength })
      : entries;
    const label = this.circular.includes(value)
      ? `${this.paint('cyan', `<ref *${this.circular.indexOf(value) + 1}>`)} `
      : '';
    return enclose(label + opening, rows, closing, this, rows === entries && this.latestLevel - level < this.compact);
  }

  /** @param {string} text */
  indented(text) {
    return text.replaceAll('\n', `\n${' '.repeat(this.indent)}`);
  }

  /**
   * The text of an object that is no container, without its properties.
   * @param {any} value
   */
  atom(value) {
    if (value instanceof Date) {
      return Number.isNaN(value.getTime())
        ? 'Invalid Date'
        : `ISODate(${this.paint('green', quote(value.toISOString()))})`;
    }
    if (value instanceof RegExp) return this.paint('red', escapeControls(String(value)));
    if (value instanceof Error) {
      const text = this.indented(escapeProse(String(value)));
      return this.ancestors.length > 0 ? `[${text}]` : text;
    }
    if (typeof value === 'function') {
      const name = escapeControls(String(value.name));
      if (/^class\b/.test(Function.prototype.toString.call(value))) {
        const base = Object.getPrototypeOf(value).name;
        return this.paint('cyan', `[class ${name || '(anonymous)'}${base ? ` extends ${base}` : ''}]`);
      }
      return this.paint('cyan', `[${className(value)}${name ? `: ${name}` : ' (anonymous)'}]`);
    }
    const isBoxed = [Number, String, Boolean, BigInt].some(type => value instanceof type);
    return isBoxed ? `[${className(value)}: ${this.format(value.valueOf())}]` : undefined;
  }

  /** @param {any} value */
  brackets(value) {
    const name = className(value);
    if (isList(value)) return [name === 'Array' ? '[' : `${name}(${value.length}) [`, ']'];
    if (value instanceof Map || value instanceof Set) return [`${name}(${value.size}) {`, '}'];
    return [name === 'Object' ? '{' : `${name ?? '[Object: null prototype]'} {`, '}'];
  }

  /** @param {any} value */
  elements(value) {
    const entries = [];
    let done = 0;
    if (isList(value)) {
      while (done < value.length && entries.length < this.maxArrayLength) {
        const start = done;
        while (done < value.length && !(done in value)) done++;
        entries.push(
          done > start ? this.paint('grey', `<${counted(done - start, 'empty item')}>`) : this.nested(value[done++]),
        );
      }
    } else if (value instanceof Map || value instanceof Set) {
      for (const [key, item] of value.entries()) {
        if (done === this.maxArrayLength) break;
        entries.push(value instanceof Map ? `${this.nested(key)} => ${this.nested(item)}` : this.nested(item));
        done++;
      }
    } else {
      return entries;
    }
    const rest = (value.size ?? value.length) - done;
    return rest > 0 ? [...entries, `... ${counted(rest, 'more item')}`] : entries;
  }

  /**
   * @param {object} owner
   * @param {string | symbol} key
   */
  property(owner, key) {
    const { value, get, set } = Object.getOwnPropertyDescriptor(owner, key);
    const accessors = [get && 'Getter', set && 'Setter'].filter(Boolean).join('/');
    const shown = accessors ? this.paint('cyan', `[${accessors}]`) : this.nested(value);
    if (typeof key === 'symbol') return `[${this.format(key)}]: ${shown}`;
    if (key === '__proto__') return `['__proto__']: ${shown}`;
    return `${/^[a-zA-Z_]\w*$/.test(key) ? key : this.paint('green', quote(key))}: ${shown}`;
  }
}

/**
 * @param {unknown} value
 * @param {Partial<typeof defaults>} [options] As for Node's util.inspect.
 * @returns {string}
 */
function inspect(value, options = {}) {
  return new Inspector(options).format(value);
}

/**
 * On one line, however long that gets.
 * @param {unknown} value
 */
const inspectOnOneLine = value =>
  inspect(value, { ...unabridged, compact: Infinity, breakLength: Infinity }).replace(/\n */g, ' ');

module.exports = { inspect, inspectOnOneLine, notation, unabridged };
