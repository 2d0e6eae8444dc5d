// The commands `use` and `show`.
const { MongoshInvalidInputError } = require('errors');
const { Report, stdout } = require('print/output');
const { escapeControls, pad, width } = require('print/text');

/** @param {string} name */
function use(name) {
  const previous = globalThis.db;
  globalThis.db = previous.getMongo().getDB(name);
  return `${globalThis.db === previous ? 'already on' : 'switched to'} db ${name}`;
}

/** @param {number} bytes */
function sizeText(bytes) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return `${(bytes / 1024 ** power).toFixed(2)} ${['B', 'KiB', 'MiB', 'GiB', 'TiB'][power]}`;
}

/** @param {[string, string][]} rows Each a name, and a remark that is aligned to the right. */
function listing(rows) {
  const cells = rows.map(([name, remark]) => [stdout.paint('bold', escapeControls(name)), remark]);
  const [left, right] = [0, 1].map(column => cells.reduce((most, row) => Math.max(most, width(row[column])), 0));
  return cells.map(([name, remark]) => (remark ? `${pad(name, left)}  ${pad(remark, right, true)}` : name)).join('\n');
}

function databases() {
  const found = globalThis.db.getMongo().getDBs().databases;
  return new Report(listing(found.map(({ name, sizeOnDisk }) => [name, sizeText(Number(sizeOnDisk))])), found);
}

function collections() {
  const isSystem = ({ name }) => name.startsWith('system.');
  const found = globalThis.db
    .getCollectionInfos({}, true)
    .sort((a, b) => isSystem(a) - isSystem(b) || a.name.localeCompare(b.name));
  const badges = { collection: '', view: '[view]', timeseries: '[time-series]' };
  return new Report(listing(found.map(({ name, type }) => [name, badges[type]])), found);
}

const subjects = { dbs: databases, databases, collections, tables: collections, users: () => globalThis.db.getUsers().users };

/** @param {string} subject */
function show(subject) {
  if (Object.hasOwn(subjects, subject)) return subjects[subject]();
  throw new MongoshInvalidInputError(`show ${subject ?? ''} is not supported, only show dbs, collections and users`);
}

module.exports = { show, subjects, use };
