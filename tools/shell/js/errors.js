// The errors that scripts catch, under the names that mongosh gives them.

/** A subclass's instances take its name. */
class NamedError extends Error {
  get name() {
    return this.constructor.name;
  }
}

class BSONError extends NamedError {}

class MongoshInvalidInputError extends NamedError {
  code = 'COMMON-10001';
}

class MongoshUnimplementedError extends NamedError {
  code = 'COMMON-90002';
}

class MongoError extends NamedError {
  #labels = new Set();

  get errmsg() {
    return this.message;
  }

  get errorLabels() {
    return [...this.#labels];
  }

  /** @param {string} label */
  hasErrorLabel(label) {
    return this.#labels.has(label);
  }

  /** @param {string} label */
  addErrorLabel(label) {
    this.#labels.add(label);
  }
}

class MongoInvalidArgumentError extends MongoError {}
class MongoTransactionError extends MongoError {}
class MongoExpiredSessionError extends MongoError {}
class MongoCursorInUseError extends MongoError {}
class MongoNetworkError extends MongoError {}

class MongoServerError extends MongoError {
  /** @param {Doc} response A failed command's reply, or one of a reply's write errors. */
  constructor(response) {
    super(response.errmsg);
    const { errorLabels = [], ...fields } = response;
    delete fields.errmsg;
    errorLabels.forEach(label => this.addErrorLabel(label));
    Object.assign(this, { errorResponse: response }, fields);
  }
}

class MongoWriteConcernError extends MongoServerError {}
class MongoBulkWriteError extends MongoServerError {}

/**
 * @param {string} method As in "Collection.deleteMany".
 * @param {Record<string, unknown>} required The arguments, by name.
 */
function requireArguments(method, required) {
  for (const [name, value] of Object.entries(required)) {
    if (value === undefined) throw new MongoshInvalidInputError(`${method} needs its argument "${name}"`);
  }
}

/**
 * A function that only says that it is missing.
 * @param {string} name
 * @param {string} advice
 */
function missing(name, advice) {
  return function () {
    throw new MongoshUnimplementedError(`${name} is not supported: ${advice}`);
  };
}

module.exports = {
  BSONError,
  MongoBulkWriteError,
  MongoCursorInUseError,
  MongoExpiredSessionError,
  MongoInvalidArgumentError,
  MongoNetworkError,
  MongoServerError,
  MongoTransactionError,
  MongoWriteConcernError,
  MongoshInvalidInputError,
  MongoshUnimplementedError,
  missing,
  requireArguments,
};
