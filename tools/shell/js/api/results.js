// What the write methods return.
const { inspect } = require('print/inspect');
const { printed } = require('print/output');

/** By itself it prints as a plain object, and inside another value under its class's name. */
class Result {
  /** @param {Doc} fields */
  constructor(fields) {
    Object.assign(this, fields);
  }

  /** @param {Doc} options */
  [printed](options) {
    return inspect({ ...this }, options);
  }
}

class InsertOneResult extends Result {}
class InsertManyResult extends Result {}
class UpdateResult extends Result {}
class DeleteResult extends Result {}
class BulkWriteResult extends Result {}

module.exports = { BulkWriteResult, DeleteResult, InsertManyResult, InsertOneResult, UpdateResult };
