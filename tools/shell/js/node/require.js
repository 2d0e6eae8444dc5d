// The require() of scripts: a few of Node's modules, and the user's own files.
const { MongoshUnimplementedError } = require('errors');
const path = require('node/path');

/** @type {Record<string, () => unknown>} */
const builtIns = {
  assert: () => require('node/assert'),
  buffer: () => require('node/buffer'),
  crypto: () => require('node/web').crypto,
  fs: () => require('node/fs'),
  os: () => ({ EOL: '\n', homedir: () => process().env.HOME, tmpdir: () => process().env.TMPDIR ?? '/tmp' }),
  path: () => path,
  process,
  util: () => require('node/util'),
};

function process() {
  return require('node/process').process;
}

/** @type {Map<string, {exports: unknown}>} */
const loaded = new Map();

/** @param {string} file */
function loadFile(file) {
  if (loaded.has(file)) return loaded.get(file).exports;
  const source = host.readScript(file);
  const module = { exports: file.endsWith('.json') ? JSON.parse(source) : {} };
  loaded.set(file, module);
  if (!file.endsWith('.json')) {
    const folder = path.dirname(file);
    const run = host.evaluate(`(function (exports, require, module, __filename, __dirname) {${source}\n})`, file, 1);
    run(module.exports, name => requireFrom(folder, name), module, file, folder);
  }
  return module.exports;
}

/** @type {(folder: string, name: string) => unknown} */
function requireFrom(folder, name) {
  const bare = name.replace(/^node:/, '');
  if (Object.hasOwn(builtIns, bare)) return builtIns[bare]();
  if (!/^\.{0,2}\//.test(name)) {
    throw new MongoshUnimplementedError(
      `the module ${name} is not supported, only ./files and ${Object.keys(builtIns).join(', ')}`,
    );
  }
  const file = path.resolve(folder, name);
  return loadFile([`${file}.js`, `${file}.json`].find(each => host.exists(each)) ?? file);
}

module.exports = { builtIns, requireFrom };
