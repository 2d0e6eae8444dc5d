// Splits JavaScript into tokens, just well enough to tell code from strings, comments and patterns, and to follow its
// brackets. The syntax itself is left to the engine. Lines end in \n.

/**
 * @typedef {object} Token
 * @property {'command' | 'word' | 'literal' | 'mark'} kind A command is a line such as `use shop`.
 * @property {string} text
 * @property {number} start Within the text that was scanned.
 * @property {number} depth The number of brackets around it. A bracket is not inside itself.
 */

const patterns = {
  space: /\s+|\/\/.*|#!.*|\/\*[^]*?\*\//y,
  command: /(?:use|show)[ \t]+(?:"[^"\n]*"|'[^'\n]*'|[^\s;=(+*/?:&|.,<>][^\s;()]*)(?=[ \t]*(?:;|\/\/|\n|$))/y,
  word: /[\p{ID_Continue}$]+/uy,
  regex: /\/(?:[^/\\[\n]|\\.|\[(?:[^\]\\\n]|\\.)*\])+\/\w*/y,
  mark: /\+\+|--|\.\.\.|[^]/y,
};

const closers = { '(': ')', '[': ']', '{': '}' };
const wordsBeforeAValue = new Set(
  'return typeof case in of delete void throw new else do yield await instanceof'.split(' '),
);

/** @type {(pattern: RegExp, text: string, at: number) => string | undefined} */
function matchAt(pattern, text, at) {
  pattern.lastIndex = at;
  return pattern.exec(text)?.[0];
}

/**
 * Where a quoted text ends, or for a template its part before `${`. -1 if more text could end it, and NaN if none can.
 * @type {(text: string, from: number, quote: string) => number}
 */
function endOfQuoted(text, from, quote) {
  for (let at = from; at < text.length; at++) {
    if (text[at] === quote) return at + 1;
    if (quote === '`' ? text.startsWith('${', at) : text[at] === '\n') return quote === '`' ? at + 2 : NaN;
    if (text[at] === '\\') at++;
  }
  return -1;
}

/** It can be given its text a line at a time. */
class Scanner {
  /** @type {string[]} What closes each open bracket. That of a template's `${` is a backquote. */
  #open = [];
  /** The beginning of a comment or a template whose end has not come. */
  #unfinished = '';
  /** @type {Token | undefined} */
  #previous;
  #startsLine = true;
  #isBroken = false;

  /** Whether more text must follow. After a mistake that none could mend, it need not. */
  get isOpen() {
    return !this.#isBroken && (this.#open.length > 0 || this.#unfinished !== '');
  }

  /**
   * @param {string} more
   * @returns {Token[]}
   */
  scan(more) {
    const text = this.#unfinished + more;
    const tokens = [];
    let at = 0;
    while (at < text.length) {
      const space = matchAt(patterns.space, text, at);
      if (space !== undefined) {
        this.#startsLine ||= space.includes('\n');
        at += space.length;
        continue;
      }
      const token = this.#read(text, at);
      if (token === undefined) break;
      tokens.push((this.#previous = token));
      this.#startsLine = token.text === ';';
      at += token.text.length;
    }
    this.#unfinished = text.slice(at);
    return tokens;
  }

  get #expectsAValue() {
    const { kind, text } = this.#previous ?? { kind: 'mark', text: ';' };
    if (kind === 'mark') return ![')', ']', '++', '--'].includes(text);
    return kind === 'word' ? wordsBeforeAValue.has(text) : kind === 'command' || text.endsWith('${');
  }

  /** @type {(text: string, start: number) => Token | undefined} None if it has no end yet. */
  #read(text, start) {
    const token = (kind, found) => found && { kind, text: found, start, depth: this.#open.length };
    const first = text[start];
    if (text.startsWith('/*', start)) return undefined;

    const resumesTemplate = first === '}' && this.#open.at(-1) === '`';
    if (resumesTemplate || '"\'`'.includes(first)) {
      const end = endOfQuoted(text, start + 1, resumesTemplate ? '`' : first);
      if (end === -1) return undefined;
      this.#isBroken ||= Number.isNaN(end);
      if (resumesTemplate) this.#open.pop();
      const literal = token('literal', text.slice(start, end || start + 1));
      if (literal.text.endsWith('${')) this.#open.push('`');
      return literal;
    }

    const found =
      (this.#startsLine && token('command', matchAt(patterns.command, text, start))) ||
      token('word', matchAt(patterns.word, text, start)) ||
      (first === '/' && this.#expectsAValue && token('literal', matchAt(patterns.regex, text, start)));
    if (found) return found;

    if (')]}'.includes(first) && this.#open.pop() !== first) this.#isBroken = true;
    const mark = token('mark', matchAt(patterns.mark, text, start));
    if (Object.hasOwn(closers, first)) this.#open.push(closers[first]);
    return mark;
  }
}

/** @param {string} source */
const tokenize = source => new Scanner().scan(source);

module.exports = { Scanner, tokenize };
