// The half of a collection that deals with the collection itself: its name, its indexes and its figures.
const { Cursor } = require('api/cursor');
const { Namespace } = require('api/namespace');
const { defined, ownOptions } = require('api/options');
const { isDocument } = require('bson/encode');
const { MongoshInvalidInputError, requireArguments } = require('errors');

/** @param {Doc | Map<string, unknown>} keys */
function indexName(keys) {
  if (!isDocument(keys)) throw new MongoshInvalidInputError("an index's keys are an object, such as { name: 1 }");
  return (keys instanceof Map ? [...keys] : Object.entries(keys)).flat().join('_');
}

class CatalogEntry extends Namespace {
  #database;
  #name;

  /**
   * @param {import('api/database').Database} database
   * @param {string} name
   */
  constructor(database, name) {
    super();
    this.#database = database;
    this.#name = name;
  }

  /** @param {string} name */
  _child(name) {
    return this.#database.getCollection(`${this.#name}.${name}`);
  }

  getName() {
    return this.#name;
  }

  getFullName() {
    return `${this.#database.getName()}.${this.#name}`;
  }

  toString() {
    return this.getFullName();
  }

  getDB() {
    return this.#database;
  }

  getMongo() {
    return this.#database.getMongo();
  }

  /**
   * @param {string} name The command's, which is given this collection.
   * @param {Doc} [fields]
   */
  runCommand(name, fields) {
    return this.#database.runCommand(typeof name === 'string' ? { [name]: this.#name, ...fields } : name);
  }

  exists() {
    return this.#database.getCollectionInfos({ name: this.#name })[0] ?? null;
  }

  /** @param {Doc} [options] */
  drop(options = {}) {
    this.#database._write({ drop: this.#name, ...ownOptions(options) }, options);
    return true;
  }

  /**
   * @param {string} newName
   * @param {boolean | {dropTarget?: boolean}} [dropTarget]
   */
  renameCollection(newName, dropTarget = false) {
    const to = this.#database.getCollection(newName).getFullName();
    const command = {
      renameCollection: this.getFullName(),
      to,
      dropTarget: dropTarget === true || dropTarget?.dropTarget === true,
    };
    this.#database.getSiblingDB('admin')._write(command, {});
    return { ok: 1 };
  }

  /**
   * @param {Doc[]} keyPatterns
   * @param {Doc} [options] For each of them.
   * @param {number | string} [commitQuorum]
   * @returns {string[]} Their names.
   */
  createIndexes(keyPatterns, options = {}, commitQuorum = undefined) {
    if (!Array.isArray(keyPatterns)) throw new MongoshInvalidInputError('createIndexes takes an array of key patterns');
    if (!isDocument(options))
      throw new MongoshInvalidInputError("an index's options are an object, such as { unique: true }");
    const indexes = keyPatterns.map(key => ({ key, name: indexName(key), ...ownOptions(options) }));
    this.#database._write(defined({ createIndexes: this.#name, indexes, commitQuorum }), options);
    return indexes.map(({ name }) => name);
  }

  /** @type {(keys: Doc, options?: Doc, commitQuorum?: number | string) => string} */
  createIndex(keys, options, commitQuorum) {
    return this.createIndexes([keys], options, commitQuorum)[0];
  }

  /** @type {(keys: Doc, options?: Doc, commitQuorum?: number | string) => string[]} */
  ensureIndex(keys, options, commitQuorum) {
    return this.createIndexes([keys], options, commitQuorum);
  }

  getIndexes() {
    return new Cursor(this.#database, { listIndexes: this.#name }, { readConcern: null }).toArray();
  }

  getIndexSpecs() {
    return this.getIndexes();
  }

  getIndices() {
    return this.getIndexes();
  }

  getIndexKeys() {
    return this.getIndexes().map(({ key }) => key);
  }

  /** @param {string | string[] | Doc} [index] */
  dropIndexes(index = '*') {
    return this.#database._write({ dropIndexes: this.#name, index }, {});
  }

  /** @param {string | Doc} index Its name or its keys. */
  dropIndex(index) {
    requireArguments('Collection.dropIndex', { index });
    if (index === '*' || Array.isArray(index))
      throw new MongoshInvalidInputError('to drop several indexes, use dropIndexes');
    return this.dropIndexes(index);
  }

  /** @type {(index: string | Doc, hidden: boolean) => Doc} */
  #setHidden(index, hidden) {
    return this.runCommand('collMod', {
      index: { [typeof index === 'string' ? 'name' : 'keyPattern']: index, hidden },
    });
  }

  /** @param {string | Doc} index */
  hideIndex(index) {
    return this.#setHidden(index, true);
  }

  /** @param {string | Doc} index */
  unhideIndex(index) {
    return this.#setHidden(index, false);
  }

  /** @param {number | {scale?: number}} [options] Or the scale itself. */
  stats(options = {}) {
    return {
      ...this.runCommand('collStats', typeof options === 'number' ? { scale: options } : options),
      sharded: false,
    };
  }

  dataSize() {
    return Number(this.stats().size);
  }

  storageSize() {
    return Number(this.stats().storageSize);
  }

  totalIndexSize() {
    return Number(this.stats().totalIndexSize);
  }

  totalSize() {
    return Number(this.stats().totalSize);
  }

  /** @param {{histograms?: boolean}} [options] */
  latencyStats(options = {}) {
    const command = { aggregate: this.#name, pipeline: [{ $collStats: { latencyStats: options } }], cursor: {} };
    return this.#database.runCommand(command).cursor.firstBatch;
  }

  /** @param {number} size In bytes. */
  convertToCapped(size) {
    requireArguments('Collection.convertToCapped', { size });
    return this.runCommand('convertToCapped', { size });
  }

  isCapped() {
    return this.exists()?.options.capped === true;
  }

  /** @param {boolean | Doc} [options] Or whether to check in full. */
  validate(options = {}) {
    return this.runCommand('validate', typeof options === 'boolean' ? { full: options } : options);
  }
}

module.exports = { CatalogEntry };
