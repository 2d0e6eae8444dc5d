// A store is a child process, `sheafd --hold`, which keeps it served until its standard input ends.
const { spawn } = require('node:child_process');
const { existsSync } = require('node:fs');
const path = require('node:path');
const { fileURLToPath } = require('node:url');

/** @typedef {import('./index.js').Options & {inMemory?: boolean}} Options */
/** @typedef {import('node:child_process').ChildProcessWithoutNullStreams} Holder */

const platform = `${process.platform}-${process.arch}`;
const serverPath = path.join(__dirname, platform, 'sheafd');

/** @type {(folder: string | URL | undefined, options: Options) => string[]} */
function flagsFor(folder, { inMemory = false, port, flags = [], database, ...unknown }) {
  const [name] = Object.keys(unknown);
  if (name !== undefined) throw new TypeError(`sheaf-db: open has no option '${name}'`);
  if (database !== undefined && typeof database !== 'string') throw new TypeError('sheaf-db: database takes a name');
  if (inMemory ? folder !== undefined : !folder)
    throw new TypeError('sheaf-db: open takes either a folder or { inMemory: true }');
  const place = folder ? ['--dbpath', path.resolve(folder instanceof URL ? fileURLToPath(folder) : folder)] : ['--inMemory'];
  return ['--hold', ...place, ...(port === undefined ? [] : ['--port', String(port)]), ...flags];
}

/** @type {(holder: Holder) => Promise<string>} */
function readUri(holder) {
  return new Promise((resolve, reject) => {
    let [output, reason] = ['', ''];
    holder.stderr.setEncoding('utf8').on('data', text => (reason += text));
    holder.stdout.setEncoding('utf8').on('data', text => {
      output += text;
      if (output.startsWith('mongodb:') && output.endsWith('\n')) resolve(output.trim());
    });
    holder.on('error', reject);
    holder.on('close', (status, signal) => reject(new Error(reason.trim() || `sheafd ended with ${signal ?? `status ${status}`}`)));
  });
}

/** @type {(given: string | URL | Options, options?: Options) => Promise<import('./index.js').Store>} */
async function open(given, options = {}) {
  const hasFolder = typeof given === 'string' || given instanceof URL;
  const settings = hasFolder ? options : (given ?? {});
  const flags = flagsFor(hasFolder ? given : undefined, settings);
  if (!existsSync(serverPath)) {
    throw new Error(`sheaf-db runs on Linux, on x64 and arm64, and has no server for ${platform} at ${serverPath}`);
  }

  // In a session of its own, the holder does not get the terminal's Ctrl-C, and so outlasts this program's shutdown.
  const holder = spawn(serverPath, flags, { detached: true });
  const ended = new Promise(resolve => holder.once('exit', resolve));
  holder.stdin.on('error', () => {}); // It may have ended by the time it is told to.
  const uri = await readUri(holder);

  holder.unref();
  for (const pipe of /** @type {import('node:net').Socket[]} */ (/** @type {unknown} */ (holder.stdio))) pipe.unref();

  async function close() {
    holder.ref();
    holder.stdin.end();
    await ended;
  }
  const store = { uri: uri.replace('/?', () => `/${encodeURIComponent(settings.database ?? '')}?`), close };
  return Object.assign(store, Symbol.asyncDispose && { [Symbol.asyncDispose]: close });
}

module.exports = { open, serverPath };
