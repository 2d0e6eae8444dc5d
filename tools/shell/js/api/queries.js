// The cursors of find and aggregate, with the methods that shape their commands.
const { filterOf, searchOptions } = require('api/commands');
const { Cursor } = require('api/cursor');
const { checkOptions, defined, pick, sortOf, verbosityOf } = require('api/options');
const { MongoInvalidArgumentError, MongoshInvalidInputError } = require('errors');

/** @typedef {import('api/database').Database} Database */

/** @type {(method: string, count: unknown) => number} */
function countOf(method, count) {
  if (typeof count === 'number' || count?._bsontype) return Number(count);
  throw new MongoInvalidArgumentError(`${method} takes a number`);
}

class QueryCursor extends Cursor {
  /** @param {Doc} collation */
  collation(collation) {
    return this._set(this._command, { collation });
  }

  /** @param {Doc | string} hint */
  hint(hint) {
    return this._set(this._command, { hint });
  }

  /** @param {boolean} [allowDiskUse] */
  allowDiskUse(allowDiskUse = true) {
    return this._set(this._command, { allowDiskUse });
  }

  /** @param {unknown} comment */
  comment(comment) {
    return this._set(this._options, { comment });
  }

  /** @param {string} readConcern A level. */
  readConcern(readConcern) {
    return this._set(this._options, { readConcern });
  }

  /** @param {string} readPreference */
  readPref(readPreference) {
    return this._set(this._options, { readPreference });
  }

  /** @param {string | boolean} [verbosity] */
  explain(verbosity) {
    return this._database._run({ explain: this._finalCommand(), verbosity: verbosityOf(verbosity) }, this._options);
  }
}

const findFields = [
  ...searchOptions,
  ...['projection', 'sort', 'skip', 'limit', 'min', 'max', 'let', 'allowDiskUse', 'returnKey', 'showRecordId'],
  ...['singleBatch', 'tailable', 'awaitData', 'noCursorTimeout', 'allowPartialResults'],
];

/** The bits of addOption. */
const cursorFlags = { tailable: 2, noTimeout: 16, awaitData: 32, partial: 128 };

class FindCursor extends QueryCursor {
  /**
   * @param {import('api/collection').Collection} collection
   * @param {unknown} filter
   * @param {Doc} [projection]
   * @param {Doc} [given]
   */
  constructor(collection, filter, projection, given) {
    // Tutorials write find(filter, { session }), as they would for a driver.
    if (projection?.session?._channel) [projection, given] = [undefined, projection];
    const options = checkOptions('find', given, [...findFields, 'batchSize', 'maxAwaitTimeMS', 'explain']);
    const command = { find: collection.getName(), filter: filterOf(filter), ...pick(options, findFields) };
    super(collection.getDB(), command, options);
    if (projection) this.projection(projection);
  }

  _finalCommand() {
    const { limit, sort, projection } = this._command;
    return defined({
      ...this._command,
      projection: Array.isArray(projection) ? Object.fromEntries(projection.map(path => [path, 1])) : projection,
      sort: sortOf(sort),
      batchSize: this._options.batchSize,
      ...(limit < 0 && { limit: -limit, singleBatch: true }),
    });
  }

  /** @param {Doc | string[]} projection */
  projection(projection) {
    return this._set(this._command, { projection });
  }

  /** @param {Doc} sort */
  sort(sort) {
    return this._set(this._command, { sort });
  }

  /** @param {number} count */
  skip(count) {
    return this._set(this._command, { skip: countOf('skip', count) });
  }

  /** @param {number} count */
  limit(count) {
    return this._set(this._command, { limit: countOf('limit', count) });
  }

  /** @param {Doc} min */
  min(min) {
    return this._set(this._command, { min });
  }

  /** @param {Doc} max */
  max(max) {
    return this._set(this._command, { max });
  }

  /** @param {boolean} [returnKey] */
  returnKey(returnKey = true) {
    return this._set(this._command, { returnKey });
  }

  showRecordId() {
    return this._set(this._command, { showRecordId: true });
  }

  noCursorTimeout() {
    return this._set(this._command, { noCursorTimeout: true });
  }

  allowPartialResults() {
    return this._set(this._command, { allowPartialResults: true });
  }

  /** @param {{awaitData?: boolean}} [options] */
  tailable({ awaitData = false } = {}) {
    return this._set(this._command, { tailable: true, awaitData });
  }

  /** @param {number} maxAwaitTimeMS */
  maxAwaitTimeMS(maxAwaitTimeMS) {
    return this._set(this._options, { maxAwaitTimeMS });
  }

  /** @param {number} flag One of DBQuery.Option. */
  addOption(flag) {
    const field = { 2: 'tailable', 16: 'noCursorTimeout', 32: 'awaitData', 128: 'allowPartialResults' }[flag];
    if (!field) throw new MongoshInvalidInputError(`addOption(${flag}) is not supported`);
    return this._set(this._command, { [field]: true });
  }

  /** As in mongosh, it honours skip and limit. */
  count() {
    const { find, filter, limit } = this._command;
    const fields = pick({ ...this._command, limit: limit && Math.abs(limit) }, ['skip', 'limit', ...searchOptions]);
    return Number(this._database._read({ count: find, query: filter, ...fields }, this._options).n);
  }

  size() {
    return this.count();
  }
}

const aggregateFields = [...searchOptions, 'let', 'allowDiskUse', 'bypassDocumentValidation'];

class AggregationCursor extends QueryCursor {
  /**
   * @param {Database} database
   * @param {string | 1} source A collection, or 1 for a pipeline that makes its own documents.
   * @param {any[]} given The arguments of aggregate: a pipeline and its options, or else each a stage.
   */
  constructor(database, source, given) {
    const [pipeline, rest] = Array.isArray(given[0]) ? given : [given.filter(stage => stage !== undefined)];
    const options = checkOptions('aggregate', rest, [...aggregateFields, 'batchSize', 'cursor', 'explain']);
    const command = { aggregate: source, pipeline: [...pipeline], ...pick(options, aggregateFields) };
    super(database, command, { ...options.cursor, ...options });
  }

  /** What aggregate returns. A pipeline that writes runs now, because nobody will read its cursor. */
  _start() {
    if (this._options.explain) return this.explain(this._options.explain);
    const last = this._command.pipeline.at(-1);
    if (last?.$out || last?.$merge) {
      this._set(this._command, defined({ writeConcern: this._database._writeConcern(this._options) })).hasNext();
    }
    return this;
  }

  _finalCommand() {
    return { ...this._command, cursor: defined({ batchSize: this._options.batchSize }) };
  }

  /** @param {Doc} stage */
  #append(stage) {
    return this._set(this._command, { pipeline: [...this._command.pipeline, stage] });
  }

  /** @param {Doc} projection */
  projection(projection) {
    return this.#append({ $project: projection });
  }

  /** @param {Doc} sort */
  sort(sort) {
    return this.#append({ $sort: sortOf(sort) });
  }

  /** @param {number} count */
  skip(count) {
    return this.#append({ $skip: count });
  }

  /** @param {number} count */
  limit(count) {
    return this.#append({ $limit: count });
  }
}

module.exports = { AggregationCursor, FindCursor, cursorFlags };
