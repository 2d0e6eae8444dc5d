// The builders of initializeOrderedBulkOp and initializeUnorderedBulkOp, which collect a bulkWrite.
const { toBatches } = require('api/batches');
const { writes } = require('api/commands');
const { MongoshInvalidInputError, requireArguments } = require('errors');
const { inspect } = require('print/inspect');
const { printed } = require('print/output');

/** A filter with its options, waiting to be told what to do with the matches. */
class BulkFindOp {
  #add;
  #model;

  /**
   * @param {(method: string, model: Doc) => Bulk} add
   * @param {Doc} filter
   */
  constructor(add, filter) {
    this.#add = add;
    this.#model = { filter };
  }

  /** @param {Doc} options */
  #with(options) {
    Object.assign(this.#model, options);
    return this;
  }

  upsert() {
    return this.#with({ upsert: true });
  }

  /** @param {Doc[]} arrayFilters */
  arrayFilters(arrayFilters) {
    return this.#with({ arrayFilters });
  }

  /** @param {Doc} collation */
  collation(collation) {
    return this.#with({ collation });
  }

  /** @param {Doc | string} hint */
  hint(hint) {
    return this.#with({ hint });
  }

  /** @param {Doc | Doc[]} update */
  update(update) {
    return this.#add('updateMany', { ...this.#model, update });
  }

  /** @param {Doc | Doc[]} update */
  updateOne(update) {
    return this.#add('updateOne', { ...this.#model, update });
  }

  /** @param {Doc} replacement */
  replaceOne(replacement) {
    return this.#add('replaceOne', { ...this.#model, replacement });
  }

  delete() {
    return this.#add('deleteMany', this.#model);
  }

  deleteOne() {
    return this.#add('deleteOne', this.#model);
  }

  remove() {
    return this.delete();
  }

  removeOne() {
    return this.deleteOne();
  }
}

class Bulk {
  #collection;
  #options;
  /** @type {import('api/commands').Write[]} */
  #writes = [];
  #executed = false;

  /**
   * @param {import('api/collection').Collection} collection
   * @param {Doc} options
   */
  constructor(collection, options) {
    this.#collection = collection;
    this.#options = options;
  }

  /** @type {(method: string, model: Doc) => Bulk} */
  #add = (method, model) => {
    this.#writes.push(writes[method](model));
    return this;
  };

  get length() {
    return this.#writes.length;
  }

  /** @param {Doc} document */
  insert(document) {
    return this.#add('insertOne', { document });
  }

  /** @param {Doc} filter */
  find(filter) {
    requireArguments('Bulk.find', { filter });
    return new BulkFindOp(this.#add, filter);
  }

  /** @param {Doc} [writeConcern] */
  execute(writeConcern) {
    if (this.#executed) throw new MongoshInvalidInputError('a bulk operation runs only once');
    this.#executed = true;
    return this.#collection._bulkWrite(this.#writes, { ...this.#options, ...writeConcern });
  }

  getOperations() {
    return toBatches(this.#writes, this.#options.ordered).map(({ kind, positions }) => ({
      originalZeroIndex: positions[0],
      batchType: { insert: 1, update: 2, delete: 3 }[kind],
      operations: positions.map(position => this.#writes[position].statement),
    }));
  }

  toJSON() {
    const count = kind => this.#writes.filter(write => write.kind === kind).length;
    const nBatches = this.getOperations().length;
    return { nInsertOps: count('insert'), nUpdateOps: count('update'), nRemoveOps: count('delete'), nBatches };
  }

  toString() {
    return JSON.stringify(this);
  }

  /** @param {Doc} options */
  [printed](options) {
    return inspect(this.toJSON(), options);
  }
}

module.exports = { Bulk };
