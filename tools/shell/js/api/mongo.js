// A connection to a store, or an open data directory.
const { Channel, callStore } = require('api/channel');
const { Database } = require('api/database');
const { writeConcernIn } = require('api/options');
const { Session } = require('api/session');
const { ChangeStreamCursor } = require('api/stream');
const { MongoshInvalidInputError } = require('errors');
const { notation } = require('print/inspect');
const { asData } = require('print/output');
const { escapeControls } = require('print/text');

/**
 * The library applies these to its typed calls only, and the shell sends plain commands.
 * @param {string} target
 */
function concernsIn(target) {
  const option = name => new RegExp(`^mongodb.*[?&]${name}=([^&]+)`, 'i').exec(target)?.[1];
  const typed = text => (/^(\d+|true|false)$/.test(text) ? JSON.parse(text) : text);
  const write = writeConcernIn({
    w: typed(option('w')),
    j: typed(option('journal')),
    wtimeout: typed(option('wtimeoutMS')),
  });
  return { write, read: option('readConcernLevel') };
}

class Mongo {
  #target;
  #concerns;
  #readPreference = 'primary';
  /** @type {Map<string, Database>} */
  #databases = new Map();

  /** @param {string} target A directory or a URI. */
  constructor(target) {
    this.#target = target;
    this.#concerns = concernsIn(target);
    this._channel = new Channel(callStore(() => host.open(target)));
  }

  /**
   * Connects again as another user, or as nobody. If that fails, the connection stays as it was.
   * @param {[user: string, password: string, database: string] | []} login
   */
  _logIn(...login) {
    const uri = login.length > 0 ? host.withLogin(this.#target, ...login) : host.withoutLogin(this.#target);
    const isDirectory = !/^mongodb(\+srv)?:/.test(uri);
    if (uri === this.#target && login.length === 0 && (!isDirectory || uri === ':memory:')) return;
    const channel = new Channel(callStore(() => host.reopen(uri, ...(login.length > 0 ? login : ['', '', '']))));
    this._channel.end();
    [this._channel, this.#target] = [channel, uri];
  }

  getURI() {
    return host.withoutPasswords(this.#target);
  }

  /** @param {string} name */
  getDB(name) {
    if (!this.#databases.has(name)) this.#databases.set(name, new Database(this, name));
    return this.#databases.get(name);
  }

  /** @param {string} fullName As in "shop.orders". */
  getCollection(fullName) {
    const [database, collection] = String(fullName).split(/\.(.*)/s);
    if (!collection) throw new MongoshInvalidInputError('Mongo.getCollection takes a name such as "shop.orders"');
    return this.getDB(database).getCollection(collection);
  }

  /** @param {Doc} [options] */
  getDBs(options) {
    return this.getDB('admin').runCommand({ listDatabases: 1, ...options });
  }

  getDBNames() {
    return this.getDBs({ nameOnly: true }).databases.map(({ name }) => name);
  }

  /** @param {Doc} [options] */
  startSession(options) {
    return new Session(this, options);
  }

  /** @type {(pipeline?: Doc[], options?: Doc) => ChangeStreamCursor} */
  watch(pipeline, options) {
    return new ChangeStreamCursor(this.getDB('admin'), 1, pipeline, options, { allChangesForCluster: true });
  }

  getReadConcern() {
    return this.#concerns.read;
  }

  /** @param {string} level */
  setReadConcern(level) {
    this.#concerns.read = level;
  }

  getWriteConcern() {
    return this.#concerns.write;
  }

  /** @type {(w: Doc | number | string, wtimeout?: number, j?: boolean) => void} */
  setWriteConcern(w, wtimeout, j) {
    this.#concerns.write = writeConcernIn(typeof w === 'object' ? w : { w, wtimeout, j });
  }

  getReadPrefMode() {
    return this.#readPreference;
  }

  getReadPref() {
    return { mode: this.#readPreference };
  }

  /** @param {string} mode It is only kept: reads go to the primary. */
  setReadPref(mode) {
    this.#readPreference = mode;
  }

  close() {
    this._channel.end();
  }

  toString() {
    return this.getURI();
  }

  [notation]() {
    return escapeControls(this.getURI());
  }

  [asData]() {
    return this.getURI();
  }
}

module.exports = { Mongo };
