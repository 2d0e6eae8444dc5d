// Node's path module.

/** @param {string} path */
function normalize(path) {
  const isAbsolute = path.startsWith('/');
  const kept = [];
  for (const part of path.split('/')) {
    if (part === '..' && kept.length > 0 && kept.at(-1) !== '..') kept.pop();
    else if (part !== '' && part !== '.' && !(part === '..' && isAbsolute)) kept.push(part);
  }
  return (isAbsolute ? '/' : '') + kept.join('/') || '.';
}

/** @type {(path: string, suffix?: string) => string} */
function basename(path, suffix = '') {
  const name = path.split('/').findLast(Boolean) ?? '';
  return suffix && name !== suffix && name.endsWith(suffix) ? name.slice(0, -suffix.length) : name;
}

module.exports = {
  sep: '/',
  normalize,
  basename,
  /** @param {string} path */
  dirname: path => path.replace(/\/*[^/]*\/*$/, '') || (path.startsWith('/') ? '/' : '.'),
  /** @param {string} path */
  extname: path => /.(\.[^.]*)$/.exec(basename(path))?.[1] ?? '',
  /** @param {string} path */
  isAbsolute: path => path.startsWith('/'),
  /** @param {string[]} parts */
  join: (...parts) => normalize(parts.filter(Boolean).join('/')),
  /** @param {string[]} parts */
  resolve: (...parts) =>
    normalize(parts.reduce((base, part) => (part.startsWith('/') ? part : `${base}/${part}`), host.workingDirectory())),
};
