// What every cursor does: fetch batches, iterate, and print a page at a time. Its command runs at the first read.
const { defined } = require('api/options');
const { MongoCursorInUseError } = require('errors');
const { settle } = require('node/timers');
const { inspect, notation, unabridged } = require('print/inspect');
const { Report, asData, printResult, printed, stdout } = require('print/output');
const { settings } = require('settings');

/** Documents that are shown together. */
class Page {
  /**
   * @param {unknown[]} documents
   * @param {boolean} hasMore
   * @param {(documents: unknown[], options: Doc) => string} layOut
   */
  constructor(documents, hasMore, layOut) {
    Object.assign(this, { documents, hasMore, layOut });
  }

  /** @param {Doc} options */
  [printed](options) {
    if (this.documents.length === 0) return '';
    return this.layOut(this.documents, options) + (this.hasMore ? '\nType "it" for more' : '');
  }

  [asData]() {
    return this.documents;
  }
}

/** @type {Cursor | undefined} The one that `it` goes on with. */
let latestShown;

class Cursor {
  #database;
  /** @type {Doc | undefined} The latest reply's id, namespace and resume token. */
  #server;
  /** @type {Doc[]} */
  #batch = [];
  #next = 0;
  #closed = false;
  /** @type {((document: any) => unknown)[]} */
  #transforms = [];
  /** @type {Page | undefined} */
  #page;
  /** @type {Page['layOut']} */
  #layOut = (documents, options) => inspect(documents, { ...options, ...unabridged });

  /**
   * @param {import('api/database').Database} database
   * @param {Doc} command
   * @param {Doc} options The common ones, with `batchSize` and `maxAwaitTimeMS`.
   */
  constructor(database, command, options) {
    this.#database = database;
    this._command = command;
    this._options = { ...options };
  }

  get _database() {
    return this.#database;
  }

  /** The command as it is sent. */
  _finalCommand() {
    return this._command;
  }

  /**
   * @param {Doc} target The command or the options.
   * @param {Doc} fields
   */
  _set(target, fields) {
    if (this.#server) throw new MongoCursorInUseError('a cursor cannot be changed once it has been read');
    Object.assign(target, fields);
    return this;
  }

  get #isLive() {
    return !this.#closed && (this.#server === undefined || !this.#server.id.isZero());
  }

  get #collectionName() {
    return this.#server.ns.slice(this.#server.ns.indexOf('.') + 1);
  }

  /** Whether it may wait for documents that do not exist yet. */
  get _isEndless() {
    return Boolean(this._command.tailable);
  }

  /** The place in a change stream just after the documents that have been taken. */
  get _resumeToken() {
    return this.objsLeftInBatch() === 0 ? this.#server?.endToken : this.#batch[this.#next - 1]?._id;
  }

  _fetch() {
    const { session, batchSize, maxAwaitTimeMS } = this._options;
    const { cursor } = this.#server
      ? this.#database._run(
          defined({
            getMore: this.#server.id,
            collection: this.#collectionName,
            batchSize: batchSize || undefined,
            maxTimeMS: maxAwaitTimeMS,
          }),
          { session },
        )
      : this.#database._read(this._finalCommand(), this._options);
    this.#server = { id: cursor.id, ns: cursor.ns, endToken: cursor.postBatchResumeToken };
    this.#batch = cursor.firstBatch ?? cursor.nextBatch;
    this.#next = 0;
  }

  #take() {
    return this.#transforms.reduce((value, transform) => transform(value), this.#batch[this.#next++]);
  }

  objsLeftInBatch() {
    return this.#batch.length - this.#next;
  }

  /** A tailable cursor waits here for its next document. */
  hasNext() {
    while (this.objsLeftInBatch() === 0 && this.#isLive) {
      this._fetch();
      if (this.objsLeftInBatch() === 0 && this._command.tailable && !this._command.awaitData) host.sleep(20);
    }
    return this.objsLeftInBatch() > 0;
  }

  next() {
    return this.hasNext() ? this.#take() : null;
  }

  /** Asks the store at most once. */
  tryNext() {
    return this.#hasNextAlready() ? this.#take() : null;
  }

  *[Symbol.iterator]() {
    while (this.hasNext()) yield this.#take();
  }

  toArray() {
    return [...this];
  }

  /** @param {(document: any) => unknown} action Returning false stops the loop. */
  forEach(action) {
    while (this.hasNext() && settle(action(this.#take())) !== false);
  }

  /** @param {(document: any) => unknown} transform */
  map(transform) {
    this.#transforms.push(transform);
    return this;
  }

  itcount() {
    let count = 0;
    for (; this.hasNext(); this.#next = this.#batch.length) count += this.objsLeftInBatch();
    return count;
  }

  close() {
    const { session } = this._options;
    if (this.#server && this.#isLive && !this.#database._channel({ session }).hasEnded) {
      this.#database._run({ killCursors: this.#collectionName, cursors: [this.#server.id] }, { session });
    }
    this.#closed = true;
    this.#next = this.#batch.length;
  }

  isClosed() {
    return !this.#isLive && this.objsLeftInBatch() === 0;
  }

  isExhausted() {
    return this.isClosed();
  }

  /** @param {number} batchSize */
  batchSize(batchSize) {
    return this._set(this._options, { batchSize });
  }

  /** @param {number} maxTimeMS */
  maxTimeMS(maxTimeMS) {
    return this._set(this._options, { maxTimeMS });
  }

  /** Output is always pretty. */
  pretty() {
    return this;
  }

  /**
   * Prints the next page as a table, and makes `it` do the same. A script has no `it`, so there it prints all the rest.
   * @param {(string | string[])[]} paths The columns. By default every field is one.
   */
  table(...paths) {
    this.#layOut = documents => require('print/table').documentTable(documents, paths.flat(), stdout.paint);
    printResult(this._nextPage(settings.interactive ? settings.displayBatchSize : Infinity));
  }

  /** @param {number} [size] */
  _nextPage(size = settings.displayBatchSize) {
    const hasNext = () => (this._isEndless ? this.#hasNextAlready() : this.hasNext());
    const documents = [];
    while (documents.length < size && hasNext()) documents.push(this.#take());
    latestShown = this;
    return (this.#page = new Page(documents, hasNext(), this.#layOut));
  }

  #hasNextAlready() {
    if (this.objsLeftInBatch() === 0 && this.#isLive) this._fetch();
    return this.objsLeftInBatch() > 0;
  }

  /** @param {Doc} options As in mongosh, printing it again shows the same page. */
  [printed](options) {
    return (this.#page ?? this._nextPage())[printed](options);
  }

  [asData]() {
    return this.toArray();
  }

  [notation]() {
    return `[${this.constructor.name}]`;
  }

  toJSON() {
    throw new TypeError('a cursor has no JSON: call toArray() on it');
  }
}

/** The next page of the cursor that was shown last. */
function it() {
  const page = latestShown?._nextPage();
  return page?.documents.length > 0 ? page : new Report('no cursor');
}

module.exports = { Cursor, it };
