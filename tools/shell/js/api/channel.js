// The one way from JavaScript to the store: a session of the library's, with its transaction.
const { decode } = require('bson/decode');
const { encode } = require('bson/encode');
const errors = require('errors');

const { MongoTransactionError } = errors;
const TRANSIENT = 'TransientTransactionError';
const UNKNOWN_COMMIT = 'UnknownTransactionCommitResult';

/** The errors that are labelled transient only because MongoDB labels them so. */
const futile = new WeakSet();

/**
 * Calls the library, and throws its errors as mongosh's.
 * @template T
 * @param {() => T} action
 */
function callStore(action) {
  try {
    return action();
  } catch (failure) {
    const { code, codeName, message, details } = failure;
    if (details === undefined) throw failure;
    if (codeName === 'HostUnreachable' && details.length === 0) throw new errors.MongoNetworkError(message);
    const error = new errors.MongoServerError({
      ok: 0,
      errmsg: message,
      code,
      codeName,
      ...(details.length > 0 && decode(details)),
    });
    // The library withholds the label after an error that a retry would only meet again, such as a duplicate key.
    if (codeName === 'NoSuchTransaction' && !error.hasErrorLabel(TRANSIENT)) {
      error.addErrorLabel(TRANSIENT);
      futile.add(error);
    }
    throw error;
  }
}

/** @param {any} error */
const isWorthRetrying = error =>
  error instanceof errors.MongoServerError && error.hasErrorLabel(TRANSIENT) && !futile.has(error);

/** @param {any} error */
const isCommitInDoubt = error => error instanceof errors.MongoServerError && error.hasErrorLabel(UNKNOWN_COMMIT);

class Channel {
  /** @type {number | undefined} None once it has ended. */
  #session;
  /** @type {'none' | 'open' | 'in doubt' | 'committed' | 'aborted'} That of its latest transaction. */
  #state = 'none';
  /** @type {Error | undefined} Why that did not commit. */
  #commitError;

  /** @param {number} client */
  constructor(client) {
    this.client = client;
    this.#session = callStore(() => host.startSession(client));
  }

  get inTransaction() {
    return this.#state === 'open';
  }

  get hasEnded() {
    return this.#session === undefined;
  }

  get #liveSession() {
    if (this.hasEnded) throw new errors.MongoExpiredSessionError('the session has ended');
    return this.#session;
  }

  /**
   * @param {string} database
   * @param {Doc} command
   */
  run(database, command) {
    if (this.#state === 'in doubt') this.#release('committed');
    return decode(callStore(() => host.run(this.#liveSession, database, encode(command))));
  }

  /** @param {string} level That of its read concern. */
  begin(level) {
    if (this.inTransaction) throw new MongoTransactionError('a transaction is already in progress');
    callStore(() => host.begin(this.#liveSession, level));
    this.#state = 'open';
    this.#commitError = undefined;
  }

  /** A second call has the outcome of the first, or finds that out. */
  commit() {
    if (this.#state === 'none') throw new MongoTransactionError('no transaction has started');
    if (this.#state === 'aborted')
      throw new MongoTransactionError('cannot commit a transaction after abortTransaction');
    if (this.#state !== 'committed') {
      this.#commitError = undefined;
      try {
        callStore(() => host.commit(this.#liveSession));
      } catch (error) {
        this.#commitError = error;
      }
      if (isCommitInDoubt(this.#commitError)) this.#state = 'in doubt';
      else this.#release('committed');
    }
    if (this.#commitError) throw this.#commitError;
  }

  abort() {
    if (this.#state === 'none') throw new MongoTransactionError('no transaction has started');
    if (this.#state === 'aborted') throw new MongoTransactionError('the transaction is already aborted');
    if (!this.inTransaction) throw new MongoTransactionError('cannot abort a transaction after commitTransaction');
    this.#release('aborted');
  }

  /** An open transaction aborts. */
  end() {
    if (!this.hasEnded) host.endSession(this.#session);
    this.#session = undefined;
    this.#state = 'none';
  }

  /** @param {'committed' | 'aborted'} state */
  #release(state) {
    host.abort(this.#liveSession);
    this.#state = state;
  }
}

module.exports = { Channel, callStore, isCommitInDoubt, isWorthRetrying };
