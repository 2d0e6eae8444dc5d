// The synchronous functions of Node's fs module that scripts commonly use.
const { Buffer } = require('node/buffer');

/** @typedef {string | {encoding?: string, flag?: string}} Options Or the encoding itself. */

/** @param {Options} [options] */
const encodingIn = options => (typeof options === 'string' ? options : (options?.encoding ?? undefined));

/** @type {(path: string, options?: Options) => string | Buffer} The descriptor 0 is standard input. */
function readFileSync(path, options) {
  const bytes = Buffer.from(host.readFile(path === 0 ? '-' : path).buffer);
  return encodingIn(options) ? bytes.toString(encodingIn(options)) : bytes;
}

/** @type {(path: string, data: string | Uint8Array, options?: Options) => void} */
function writeFileSync(path, data, options) {
  if (typeof data !== 'string' && !(data instanceof Uint8Array))
    throw new TypeError('a file is written from a string or a Buffer');
  const { flag = 'w' } = options ?? {};
  if (flag !== 'w' && flag !== 'a') throw new TypeError(`the flag ${flag} is not supported, only w and a`);
  host.writeFile(path, Buffer.from(data, encodingIn(options)), flag === 'a');
}

module.exports = {
  readFileSync,
  writeFileSync,
  /** @type {typeof writeFileSync} */
  appendFileSync: (path, data, options) => writeFileSync(path, data, { encoding: encodingIn(options), flag: 'a' }),
  /** @param {string} path */
  existsSync: path => host.exists(path),
  /** @param {string} path */
  readdirSync: path => host.listDirectory(path).sort(),
  /** @param {string} path Its parents are made too. */
  mkdirSync: path => void host.makeDirectory(path),
  /** @param {string} path */
  unlinkSync: path => host.removeFile(path),
};
