// What watch() returns: a cursor of changes, which is open from the moment of the call.
const { Cursor } = require('api/cursor');
const { checkOptions, defined, pick } = require('api/options');
const { MongoshInvalidInputError } = require('errors');
const { printed } = require('print/output');

const stageOptions = [
  'fullDocument',
  'fullDocumentBeforeChange',
  'resumeAfter',
  'startAfter',
  'startAtOperationTime',
  'showExpandedEvents',
];

class ChangeStreamCursor extends Cursor {
  /** @type {Doc | undefined} Where the batch at hand begins. */
  #tokenBeforeBatch;

  /**
   * @param {import('api/database').Database} database
   * @param {string | 1} source A collection, or 1 for all.
   * @param {Doc[] | Doc} [pipeline] Or the options, if there is none.
   * @param {Doc} [given]
   * @param {Doc} [scope] More fields for the $changeStream stage.
   */
  constructor(database, source, pipeline = [], given = undefined, scope = {}) {
    const [stages, rest] = Array.isArray(pipeline) ? [pipeline, given] : [[], pipeline];
    const options = checkOptions('watch', rest, [...stageOptions, 'batchSize', 'maxAwaitTimeMS', 'collation']);
    const first = { $changeStream: { ...pick(options, stageOptions), ...scope } };
    const command = { aggregate: source, pipeline: [first, ...stages], collation: options.collation };
    // An empty first batch gives a resume token before any event has been taken.
    super(database, defined({ ...command, cursor: { batchSize: 0 } }), options);
    this._fetch();
  }

  get _isEndless() {
    return true;
  }

  _fetch() {
    this.#tokenBeforeBatch = this._resumeToken;
    super._fetch();
  }

  getResumeToken() {
    return this._resumeToken ?? this.#tokenBeforeBatch;
  }

  toArray() {
    throw new MongoshInvalidInputError('a change stream has no end: use next(), tryNext() or forEach()');
  }

  [printed]() {
    return 'A change stream: next() waits for an event, and tryNext() gives null if none comes';
  }
}

module.exports = { ChangeStreamCursor };
