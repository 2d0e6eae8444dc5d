// A database, through which every command of its collections and cursors runs.
const { Collection } = require('api/collection');
const { Cursor } = require('api/cursor');
const { defined, ownOptions, readConcernOf, writeConcernIn } = require('api/options');
const { AggregationCursor } = require('api/queries');
const { ChangeStreamCursor } = require('api/stream');
const { UserDirectory } = require('api/users');
const { isDocument } = require('bson/encode');
const errors = require('errors');
const { stdout } = require('print/output');
const { settings } = require('settings');

const { MongoshInvalidInputError, requireArguments } = errors;

/**
 * @param {'database' | 'collection'} kind
 * @param {unknown} name
 * @param {RegExp} forbidden
 */
function checkName(kind, name, forbidden) {
  if (typeof name !== 'string') throw new MongoshInvalidInputError(`a ${kind}'s name must be a string`);
  if (name.trim() === '' || forbidden.test(name))
    throw new MongoshInvalidInputError(`"${name}" is not a valid ${kind} name`);
}

class Database extends UserDirectory {
  #mongo;
  #name;
  #session;
  /** @type {Map<string, Collection>} */
  #collections = new Map();

  /**
   * @param {import('api/mongo').Mongo} mongo
   * @param {string} name
   * @param {import('api/session').Session} [session]
   */
  constructor(mongo, name, session) {
    super();
    checkName('database', name, /[/\\. "$\0]/);
    this.#mongo = mongo;
    this.#name = name;
    this.#session = session;
  }

  /**
   * @param {Doc} options
   * @returns {import('api/channel').Channel}
   */
  _channel({ session }) {
    const channel = (session ?? this.#session ?? this.#mongo)._channel;
    if (channel?.client === this.#mongo._channel.client) return channel;
    throw new MongoshInvalidInputError('the session option takes what startSession() gave on the same connection');
  }

  /** @param {Doc} options In a transaction only the commit has a write concern. */
  _writeConcern(options) {
    return this._channel(options).inTransaction
      ? undefined
      : (writeConcernIn(options) ?? this.#mongo.getWriteConcern());
  }

  /** @type {(command: Doc, options: Doc) => Doc} With the options that any command takes. */
  _run(command, options) {
    const { comment, maxTimeMS } = options;
    return this._channel(options).run(this.#name, { ...command, ...defined({ comment, maxTimeMS }) });
  }

  /** @type {(command: Doc, options: Doc) => Doc} A `readConcern` of null is none, not even the connection's. */
  _read(command, options) {
    const { readConcern = this.#mongo.getReadConcern(), maxTimeMS = settings.maxTimeMS ?? undefined } = options;
    const applies = readConcern && !this._channel(options).inTransaction;
    return this._run(applies ? { ...command, readConcern: readConcernOf(readConcern) } : command, {
      ...options,
      maxTimeMS,
    });
  }

  /** @type {(command: Doc, options: Doc) => Doc} A write, whose reply may hold errors. */
  _send(command, options) {
    return this._run(defined({ ...command, writeConcern: this._writeConcern(options) }), options);
  }

  /** @type {(command: Doc, options: Doc) => Doc} The same, but it throws them. */
  _write(command, options) {
    const reply = this._send(command, options);
    if (reply.writeErrors) throw new errors.MongoServerError(reply.writeErrors[0]);
    if (reply.writeConcernError) throw new errors.MongoWriteConcernError(reply.writeConcernError);
    return reply;
  }

  /** @param {string} name */
  _child(name) {
    return this.getCollection(name);
  }

  getName() {
    return this.#name;
  }

  toString() {
    return this.#name;
  }

  getMongo() {
    return this.#mongo;
  }

  /** @param {string} name It belongs to the same session. */
  getSiblingDB(name) {
    return this.#session ? this.#session.getDatabase(name) : this.#mongo.getDB(name);
  }

  /** @param {string} name */
  getCollection(name) {
    if (!this.#collections.has(name)) {
      checkName('collection', name, /[$\0]/);
      this.#collections.set(name, new Collection(this, name));
    }
    return this.#collections.get(name);
  }

  /** @type {(command: Doc | string, options?: Doc) => Doc} */
  runCommand(command, options = {}) {
    const fields = typeof command === 'string' ? { [command]: 1 } : command;
    if (!isDocument(fields)) throw new MongoshInvalidInputError('a command is an object, or its name');
    return this._channel(options).run(this.#name, fields);
  }

  /** @type {(command: Doc | string, options?: Doc) => Doc} */
  adminCommand(command, options) {
    return this.getSiblingDB('admin').runCommand(command, options);
  }

  /** @param {any[]} given As for a collection's, with a first stage such as $documents. */
  aggregate(...given) {
    return new AggregationCursor(this, 1, given)._start();
  }

  /** @type {(pipeline?: Doc[], options?: Doc) => ChangeStreamCursor} */
  watch(pipeline, options) {
    return new ChangeStreamCursor(this, 1, pipeline, options);
  }

  /** @type {(filter?: Doc, nameOnly?: boolean | Doc) => Doc[]} The second argument may also hold the command's options. */
  getCollectionInfos(filter = {}, nameOnly = {}) {
    const options = typeof nameOnly === 'object' ? nameOnly : { nameOnly };
    return new Cursor(
      this,
      { listCollections: 1, filter, ...ownOptions(options) },
      { ...options, readConcern: null },
    ).toArray();
  }

  getCollectionNames() {
    return this.getCollectionInfos({}, true).map(({ name }) => name);
  }

  /** @type {(name: string, options?: Doc) => Doc} */
  createCollection(name, options = {}) {
    this._write({ create: this.getCollection(name).getName(), ...ownOptions(options) }, options);
    return { ok: 1 };
  }

  /** @type {(name: string, viewOn: string, pipeline: Doc[], options?: Doc) => Doc} */
  createView(name, viewOn, pipeline, options) {
    requireArguments('Database.createView', { name, viewOn, pipeline });
    return this.createCollection(name, { viewOn, pipeline, ...options });
  }

  /** @param {Doc} [writeConcern] */
  dropDatabase(writeConcern = {}) {
    this._write({ dropDatabase: 1 }, writeConcern);
    return { ok: 1, dropped: this.#name };
  }

  /** @param {number | Doc} [options] Or the scale itself. */
  stats(options = {}) {
    return this.runCommand({ dbStats: 1, ...(typeof options === 'number' ? { scale: options } : options) });
  }

  /** @param {number} [scale] */
  printCollectionStats(scale = 1) {
    for (const { name } of this.getCollectionInfos({ type: { $ne: 'view' } }, true)) {
      for (const part of [name, this.getCollection(name).stats(scale), '---']) stdout.print([part]);
    }
  }

  version() {
    return this.serverBuildInfo().version;
  }

  serverBuildInfo() {
    return this.adminCommand('buildInfo');
  }

  hello() {
    return this.runCommand('hello');
  }

  isMaster() {
    return this.runCommand('isMaster');
  }

  listCommands() {
    return this.runCommand('listCommands').commands;
  }

  hostInfo() {
    return this.adminCommand('hostInfo');
  }

  serverCmdLineOpts() {
    return this.adminCommand('getCmdLineOpts');
  }

  /** @param {Doc} [sections] */
  serverStatus(sections) {
    return this.adminCommand({ serverStatus: 1, ...sections });
  }

  /** @param {Doc | boolean} [filter] With true, it also lists what is idle. */
  currentOp(filter) {
    return this.adminCommand({ currentOp: 1, ...(filter === true ? { $all: true } : filter) });
  }

  /** @param {number | string} op */
  killOp(op) {
    requireArguments('Database.killOp', { op });
    return this.adminCommand({ killOp: 1, op });
  }

  getProfilingStatus() {
    return this.runCommand({ profile: -1 });
  }

  /** @type {(level: number, options?: number | Doc) => Doc} The second argument may be `slowms` itself. */
  setProfilingLevel(level, options = {}) {
    requireArguments('Database.setProfilingLevel', { level });
    return this.runCommand({ profile: level, ...(typeof options === 'number' ? { slowms: options } : options) });
  }

  fsyncLock() {
    return this.adminCommand({ fsync: 1, lock: true });
  }

  fsyncUnlock() {
    return this.adminCommand('fsyncUnlock');
  }

  /** @param {Doc} [options] */
  shutdownServer(options) {
    return this.adminCommand({ shutdown: 1, ...options });
  }
}

module.exports = { Database };
