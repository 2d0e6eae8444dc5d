// Collects the lines of the prompt or of a pipe until they make a statement.
const { stopsEarly } = require('script/evaluate');
const { Scanner } = require('script/scanner');

/** The beginning of a line that only makes sense after the one above it. */
const continuation = /^(?:\s|\/\/.*[\r\n])*(?:\.(?!exit\b|help\s|\d)|[?:]|&&|\|\||(?:else|catch|finally)\b)/;

class Statement {
  /** @type {string[]} */
  #lines = [];
  #scanner = new Scanner();

  /** @param {number} firstLine Its number in the input. */
  constructor(firstLine) {
    this.firstLine = firstLine;
  }

  get lineCount() {
    return this.#lines.length;
  }

  get text() {
    return this.#lines.join('\n');
  }

  /**
   * Says whether the statement is now complete.
   * @param {string} line
   * @param {string} ahead The input that has arrived after it.
   */
  add(line, ahead) {
    this.#lines.push(line);
    this.#scanner.scan(`${line}\n`);
    return !this.#scanner.isOpen && !continuation.test(ahead) && !stopsEarly(this.text);
  }
}

module.exports = { Statement };
