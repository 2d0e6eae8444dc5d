// What startSession() returns: databases that belong to it, and its transactions.
const { Channel, isCommitInDoubt, isWorthRetrying } = require('api/channel');
const { Database } = require('api/database');
const { checkOptions, readConcernOf } = require('api/options');
const { UUID } = require('bson/binary');
const { MongoshInvalidInputError, MongoshUnimplementedError } = require('errors');
const { settle } = require('node/timers');
const { notation } = require('print/inspect');
const { asData } = require('print/output');

const RETRY_FOR_MS = 120_000;

/** Every transaction reads one snapshot, which is all that the first three promise. */
const levels = ['local', 'majority', 'snapshot', 'serializable'];

/** @type {Set<Session>} Those inside withTransaction. */
const working = new Set();

/** Ctrl-C stops JavaScript without running its finally blocks, so this does what withTransaction's would have. */
function abortUnfinishedWork() {
  for (const session of working) if (session.inTransaction()) session.abortTransaction();
  working.clear();
}

class Session {
  #mongo;
  #options;
  /** @type {Map<string, Database>} */
  #databases = new Map();

  /**
   * @param {import('api/mongo').Mongo} mongo
   * @param {Doc} [options]
   */
  constructor(mongo, options) {
    this.#mongo = mongo;
    this.#options = checkOptions('startSession', options, [
      'causalConsistency',
      'retryWrites',
      'defaultTransactionOptions',
      'snapshot',
    ]);
    if (this.#options.snapshot)
      throw new MongoshUnimplementedError('a snapshot session is not supported: read in a transaction');
    this._channel = new Channel(mongo._channel.client);
    /** The shell's own name for it. The library keeps the store's to itself. */
    this.id = { id: new UUID() };
  }

  getOptions() {
    return this.#options;
  }

  getClient() {
    return this.#mongo;
  }

  /** @param {string} name */
  getDatabase(name) {
    if (!this.#databases.has(name)) this.#databases.set(name, new Database(this.#mongo, name, this));
    return this.#databases.get(name);
  }

  /** @param {Doc} [given] Whatever its write concern, a commit is as durable as the connection's. */
  startTransaction(given) {
    const options = {
      ...this.#options,
      ...this.#options.defaultTransactionOptions,
      ...checkOptions('startTransaction', given, []),
    };
    const level = readConcernOf(options.readConcern)?.level ?? 'local';
    if (!levels.includes(level))
      throw new MongoshInvalidInputError(`a transaction's read concern is one of ${levels.join(', ')}, not ${level}`);
    this._channel.begin(level);
  }

  commitTransaction() {
    this._channel.commit();
  }

  abortTransaction() {
    this._channel.abort();
  }

  inTransaction() {
    return this._channel.inTransaction;
  }

  /**
   * Commits what `work` does and returns its result. After a conflict it starts again, for up to two minutes.
   * @param {(session: Session) => unknown} work It may be async, and has finished by the time this returns.
   * @param {Doc} [options]
   */
  withTransaction(work, options) {
    if (typeof work !== 'function') throw new MongoshInvalidInputError('withTransaction takes a function');
    const deadline = Date.now() + RETRY_FOR_MS;
    const repeat = (action, shouldRepeat) => {
      for (let attempt = 0; ; attempt++) {
        try {
          return action();
        } catch (error) {
          if (!shouldRepeat(error) || Date.now() >= deadline) throw error;
        }
        host.sleep(Math.random() * Math.min(2 ** attempt, 50));
      }
    };
    return repeat(() => {
      this.startTransaction(options);
      working.add(this);
      try {
        const result = settle(work(this));
        if (this.inTransaction()) repeat(() => this.commitTransaction(), isCommitInDoubt);
        return result;
      } finally {
        if (this.inTransaction()) this.abortTransaction();
        working.delete(this);
      }
    }, isWorthRetrying);
  }

  endSession() {
    this._channel.end();
  }

  hasEnded() {
    return this._channel.hasEnded;
  }

  [notation](part) {
    return part(this.id);
  }

  [asData]() {
    return this.id;
  }
}

module.exports = { Session, abortUnfinishedWork };
