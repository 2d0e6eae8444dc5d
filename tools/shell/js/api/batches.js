// Sends any number of writes in as few commands as they fit in, and keeps account of them.
const { writeCommand } = require('api/commands');
const { Encoded } = require('bson/encode');
const { MongoBulkWriteError, MongoInvalidArgumentError } = require('errors');

const MAX_BATCH_WRITES = 100_000;
const MAX_BATCH_BYTES = 16 * 1024 * 1024;
const FRAMING_BYTES = 8; // A statement's type and its number in the array.

/** @typedef {import('api/commands').Write} Write */
/** @typedef {{kind: Write['kind'], positions: number[], statements: Encoded[], bytes: number}} Batch */

/**
 * All are encoded before any is sent, so a value that BSON cannot hold stops the whole call.
 * @param {Write[]} writes
 * @param {boolean} ordered If not, all the inserts come first, then the updates and then the deletes.
 */
function toBatches(writes, ordered) {
  const inOrder = [...writes.keys()];
  const positions = ordered
    ? inOrder
    : ['insert', 'update', 'delete'].flatMap(kind => inOrder.filter(at => writes[at].kind === kind));
  /** @type {Batch[]} */
  const batches = [];
  for (const position of positions) {
    const { kind, statement } = writes[position];
    const encoded = new Encoded(statement);
    const bytes = encoded.bytes.length + FRAMING_BYTES;
    let batch = batches.at(-1);
    if (batch?.kind !== kind || batch.positions.length === MAX_BATCH_WRITES || batch.bytes + bytes > MAX_BATCH_BYTES) {
      batches.push((batch = { kind, positions: [], statements: [], bytes: 0 }));
    }
    batch.positions.push(position);
    batch.statements.push(encoded);
    batch.bytes += bytes;
  }
  return batches;
}

class WriteError {
  /** @param {Doc} err */
  constructor(err) {
    this.err = err;
  }

  get index() {
    return this.err.index;
  }

  get code() {
    return this.err.code;
  }

  get errmsg() {
    return this.err.errmsg;
  }

  get errInfo() {
    return this.err.errInfo;
  }

  getOperation() {
    return this.err.op;
  }

  toJSON() {
    const { code, index, errmsg, op } = this.err;
    return { code, index, errmsg, op };
  }

  toString() {
    return `WriteError(${JSON.stringify(this)})`;
  }
}

/** What was written so far. A MongoBulkWriteError has it as its `result`. */
class BulkWriteResult {
  insertedCount = 0;
  matchedCount = 0;
  modifiedCount = 0;
  deletedCount = 0;
  upsertedCount = 0;
  upsertedIds = {};
  insertedIds = {};
  /** @type {WriteError[]} */
  #errors = [];

  getWriteErrors() {
    return this.#errors;
  }

  getWriteErrorCount() {
    return this.#errors.length;
  }

  hasWriteErrors() {
    return this.#errors.length > 0;
  }

  /**
   * @param {Doc} reply
   * @param {Batch} batch
   * @param {Write[]} writes
   * @param {boolean} ordered
   */
  _add({ n = 0, nModified = 0, upserted = [], writeErrors = [] }, { kind, positions }, writes, ordered) {
    for (const { index, code, errmsg, errInfo } of writeErrors) {
      this.#errors.push(
        new WriteError({ index: positions[index], code, errmsg, errInfo, op: writes[positions[index]].statement }),
      );
    }
    if (kind === 'delete') this.deletedCount += n;
    if (kind === 'update') {
      this.matchedCount += n - upserted.length;
      this.modifiedCount += nModified;
      this.upsertedCount += upserted.length;
      for (const { index, _id } of upserted) this.upsertedIds[positions[index]] = _id;
    }
    if (kind === 'insert') {
      this.insertedCount += n;
      const failed = new Set(writeErrors.map(({ index }) => index));
      const stored = ordered
        ? positions.slice(0, writeErrors[0]?.index)
        : positions.filter((_, index) => !failed.has(index));
      for (const position of stored) this.insertedIds[position] = writes[position].id;
    }
  }
}

/**
 * @param {Doc} cause
 * @param {BulkWriteResult} result
 */
function bulkError({ errmsg, code, errorLabels }, result) {
  const error = new MongoBulkWriteError({ errmsg, code, errorLabels });
  for (const [name, value] of Object.entries(result)) Object.defineProperty(error, name, { value });
  return Object.assign(error, { writeErrors: result.getWriteErrors(), result });
}

/**
 * Throws a MongoBulkWriteError that says what was written, unless all were.
 * @param {import('api/collection').Collection} collection
 * @param {Write[]} writes
 * @param {Doc} options
 */
function sendWrites(collection, writes, options) {
  if (writes.length === 0) throw new MongoInvalidArgumentError('a bulk write needs at least one operation');
  const database = collection.getDB();
  const ordered = options.ordered ?? true;
  const result = new BulkWriteResult();
  let cause;
  for (const batch of toBatches(writes, ordered)) {
    let reply;
    try {
      reply = database._send(writeCommand(collection.getName(), batch.kind, batch.statements, options), options);
    } catch (error) {
      throw error.errorResponse ? bulkError(error, result) : error;
    }
    result._add(reply, batch, writes, ordered);
    cause ??= reply.writeErrors?.[0] ?? reply.writeConcernError;
    if (result.hasWriteErrors() && (ordered || database._channel(options).inTransaction)) break;
  }
  if (cause) throw bulkError(cause, result);
  return result;
}

module.exports = { sendWrites, toBatches };
