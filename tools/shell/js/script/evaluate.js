// Runs users' code in the global scope.
const { settle } = require('node/timers');
const { rewrite, wordCommand } = require('script/rewrite');

/** @param {string} code */
const parses = code => host.syntaxError(code) === undefined;

/**
 * The engine has no top-level await, so code that uses it runs as an async function.
 * @param {string} source
 * @param {boolean} isTyped Then its value is wanted, and the names that it declares must stay.
 * @returns {{code: string, isAsync: boolean}}
 */
function compile(source, isTyped) {
  const code = (isTyped && wordCommand(source)) || rewrite(source);
  // Where a value is wanted, { a: 1 } is an object and not a block.
  if (isTyped && /^\s*\{/.test(code) && parses(`(${code}\n)`)) return { code: `(${code}\n)`, isAsync: false };
  if (!/\bawait\b/.test(code) || parses(code)) return { code, isAsync: false };
  const body = rewrite(source.replace(/^#!/, '//'), isTyped);
  const expression = `(async () => (${code.replace(/;\s*$/, '')}\n))()`;
  return { code: isTyped && parses(expression) ? expression : `(async () => {${body}\n})()`, isAsync: true };
}

/**
 * @param {string} source
 * @param {{name: string, line?: number, isTyped?: boolean}} origin
 */
function evaluate(source, { name, line = 1, isTyped = false }) {
  const { code, isAsync } = compile(source.replace(/\r\n?/g, '\n'), isTyped);
  const value = host.evaluate(code, name, line);
  return isAsync || isTyped ? settle(value) : value;
}

/**
 * Whether code fails to parse only because it stops too early, as `1 +` and `if (x)` do.
 * @param {string} source
 */
function stopsEarly(source) {
  const { code, isAsync } = compile(source, true);
  if (isAsync) return !parses(code) && /[-+*/=,.?:&|>]\s*$/.test(source);
  return /^Unexpected end of script/.test(host.syntaxError(code)?.message);
}

/** @param {string} file A relative path is from the working directory. */
function load(file) {
  const path = require('node/path');
  const source = host.readScript(file);
  const outer = { __filename: globalThis.__filename, __dirname: globalThis.__dirname };
  Object.assign(globalThis, { __filename: path.resolve(file), __dirname: path.dirname(path.resolve(file)) });
  try {
    evaluate(source, { name: file === '-' ? 'stdin' : file });
  } finally {
    Object.assign(globalThis, outer);
  }
  return true;
}

module.exports = { evaluate, load, stopsEarly };
