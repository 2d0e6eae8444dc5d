// A collection's reads and writes.
const { sendWrites } = require('api/batches');
const { CatalogEntry } = require('api/catalog');
const commands = require('api/commands');
const { checkOptions, pick } = require('api/options');
const { AggregationCursor, FindCursor } = require('api/queries');
const results = require('api/results');
const { ChangeStreamCursor } = require('api/stream');
const { MongoInvalidArgumentError, MongoshInvalidInputError, requireArguments } = require('errors');

const { searchOptions, updateOptions, writeOptions, writes } = commands;

class Collection extends CatalogEntry {
  /** @type {(filter?: Doc, projection?: Doc, options?: Doc) => FindCursor} */
  find(filter, projection, options) {
    const cursor = new FindCursor(this, filter, projection, options);
    return options?.explain ? cursor.explain(options.explain) : cursor;
  }

  /** @type {(filter?: Doc, projection?: Doc, options?: Doc) => Doc | null} */
  findOne(filter, projection, options) {
    return new FindCursor(this, filter, projection, options).limit(-1).next();
  }

  /** @param {any[]} given A pipeline and its options, or else each a stage. */
  aggregate(...given) {
    return new AggregationCursor(this.getDB(), this.getName(), given)._start();
  }

  /** @type {(pipeline?: Doc[], options?: Doc) => ChangeStreamCursor} */
  watch(pipeline, options) {
    return new ChangeStreamCursor(this.getDB(), this.getName(), pipeline, options);
  }

  /** @type {(filter?: Doc, options?: Doc) => number} */
  countDocuments(filter, options) {
    const { skip, limit, ...rest } = checkOptions('countDocuments', options, ['skip', 'limit', ...searchOptions]);
    const pipeline = [
      { $match: commands.filterOf(filter) },
      skip && { $skip: skip },
      limit && { $limit: limit },
      { $count: 'n' },
    ];
    return Number(this.aggregate(pipeline.filter(Boolean), rest).next()?.n ?? 0);
  }

  /** @param {Doc} [options] */
  estimatedDocumentCount(options) {
    return this.count({}, checkOptions('estimatedDocumentCount', options, []));
  }

  /** @type {(filter?: Doc, options?: Doc) => number} */
  count(filter, options) {
    return Number(this.getDB()._read(commands.countCommand(this.getName(), filter, options), options ?? {}).n);
  }

  /** @type {(key: string, filter?: Doc, options?: Doc) => unknown[]} */
  distinct(key, filter, options) {
    requireArguments('Collection.distinct', { key });
    return this.getDB()._read(commands.distinctCommand(this.getName(), key, filter, options), options ?? {}).values;
  }

  /** @param {string | boolean} [verbosity] */
  explain(verbosity) {
    return new (require('api/explain').Explainable)(this, verbosity);
  }

  /** @param {Doc} options */
  #isAcknowledged(options) {
    return this.getDB()._writeConcern(options)?.w !== 0;
  }

  /**
   * @param {keyof writes} method
   * @param {Doc} model Its arguments, by the names that bulkWrite gives them.
   * @param {Doc | undefined} given Its options.
   * @param {string[]} known
   */
  #writeOne(method, model, given, known) {
    const options = checkOptions(method, given, [...known, ...writeOptions]);
    const { kind, statement, id } = writes[method]({ ...pick(options, known), ...model });
    const reply = this.getDB()._write(commands.writeCommand(this.getName(), kind, [statement], options), options);
    const acknowledged = this.#isAcknowledged(options);
    if (kind === 'insert') return new results.InsertOneResult({ acknowledged, insertedId: id });
    if (kind === 'delete')
      return new results.DeleteResult({ acknowledged, deletedCount: acknowledged ? reply.n : undefined });
    const upsertedCount = reply.upserted?.length ?? 0;
    return new results.UpdateResult({
      acknowledged,
      insertedId: reply.upserted?.[0]._id ?? null,
      matchedCount: acknowledged ? reply.n - upsertedCount : undefined,
      modifiedCount: acknowledged ? reply.nModified : undefined,
      upsertedCount,
    });
  }

  /** @type {(document: Doc, options?: Doc) => Doc} */
  insertOne(document, options) {
    requireArguments('Collection.insertOne', { document });
    return this.#writeOne('insertOne', { document }, options, []);
  }

  /** @type {(filter: Doc, update: Doc | Doc[], options?: Doc) => Doc} */
  updateOne(filter, update, options) {
    return this.#writeOne('updateOne', { filter, update }, options, [...updateOptions, 'sort']);
  }

  /** @type {(filter: Doc, update: Doc | Doc[], options?: Doc) => Doc} */
  updateMany(filter, update, options) {
    return this.#writeOne('updateMany', { filter, update }, options, [...updateOptions, 'multi']);
  }

  /** @type {(filter: Doc, replacement: Doc, options?: Doc) => Doc} */
  replaceOne(filter, replacement, options) {
    return this.#writeOne('replaceOne', { filter, replacement }, options, ['upsert', 'sort', ...searchOptions]);
  }

  /** @type {(filter: Doc, options?: Doc) => Doc} */
  deleteOne(filter, options) {
    return this.#writeOne('deleteOne', { filter }, options, searchOptions);
  }

  /** @type {(filter: Doc, options?: Doc) => Doc} */
  deleteMany(filter, options) {
    return this.#writeOne('deleteMany', { filter }, options, searchOptions);
  }

  /** @type {(documents: Doc[], options?: Doc) => Doc} */
  insertMany(documents, options) {
    requireArguments('Collection.insertMany', { documents });
    if (!Array.isArray(documents)) throw new MongoInvalidArgumentError('insertMany takes an array of documents');
    const inserts = Array.from(documents, document => writes.insertOne({ document }));
    const { acknowledged, insertedIds } = this._bulkWrite(inserts, checkOptions('insertMany', options, writeOptions));
    return new results.InsertManyResult({ acknowledged, insertedIds });
  }

  /** @type {(operations: Doc[], options?: Doc) => Doc} */
  bulkWrite(operations, options) {
    if (!Array.isArray(operations)) throw new MongoInvalidArgumentError('bulkWrite takes an array of operations');
    const toWrite = operation => {
      const [[method, model] = []] = Object.entries(operation ?? {});
      if (Object.hasOwn(writes, method)) return writes[method](model);
      throw new MongoInvalidArgumentError(
        `bulkWrite has no operation ${method}, only ${Object.keys(writes).join(', ')}`,
      );
    };
    return this._bulkWrite(Array.from(operations, toWrite), checkOptions('bulkWrite', options, writeOptions));
  }

  /** @type {(list: import('api/commands').Write[], options: Doc) => Doc} */
  _bulkWrite(list, options) {
    const order = [
      'insertedCount',
      'insertedIds',
      'matchedCount',
      'modifiedCount',
      'deletedCount',
      'upsertedCount',
      'upsertedIds',
    ];
    return new results.BulkWriteResult({
      acknowledged: this.#isAcknowledged(options),
      ...pick(sendWrites(this, list, options), order),
    });
  }

  /** @param {Doc} [options] */
  initializeOrderedBulkOp(options) {
    return new (require('api/bulk').Bulk)(this, { ...options, ordered: true });
  }

  /** @param {Doc} [options] */
  initializeUnorderedBulkOp(options) {
    return new (require('api/bulk').Bulk)(this, { ...options, ordered: false });
  }

  /** @type {(filter: Doc, action: Doc, options?: Doc) => Doc | null} */
  #modify(filter, action, options) {
    return this.getDB()._write(commands.findAndModifyCommand(this.getName(), filter, action, options), options ?? {})
      .value;
  }

  /** @type {(filter: Doc, update: Doc | Doc[], options?: Doc) => Doc | null} */
  findOneAndUpdate(filter, update, options) {
    return this.#modify(filter, { update: commands.changeOf(update) }, options);
  }

  /** @type {(filter: Doc, replacement: Doc, options?: Doc) => Doc | null} */
  findOneAndReplace(filter, replacement, options) {
    return this.#modify(filter, { update: commands.replacementOf(replacement) }, options);
  }

  /** @type {(filter: Doc, options?: Doc) => Doc | null} */
  findOneAndDelete(filter, options) {
    return this.#modify(filter, { remove: true }, options);
  }

  // The older methods, which tutorials still use.

  /** @type {(specification: Doc, options?: Doc) => Doc | null} */
  findAndModify({ query, update, remove, ...rest } = {}, options = {}) {
    requireArguments('Collection.findAndModify', { query });
    if (!update && !remove) throw new MongoshInvalidInputError('findAndModify needs either update or remove');
    return this.#modify(query, { update, remove }, { ...rest, ...options });
  }

  /** @type {(documents: Doc | Doc[], options?: Doc) => Doc} */
  insert(documents, options) {
    requireArguments('Collection.insert', { documents });
    return this.insertMany(Array.isArray(documents) ? documents : [documents], options);
  }

  /** @type {(filter: Doc, update: Doc | Doc[], options?: Doc | boolean, multi?: boolean) => Doc} */
  update(filter, update, options, multi) {
    const { multi: many, ...rest } = typeof options === 'boolean' ? { upsert: options, multi } : { ...options };
    return many ? this.updateMany(filter, update, rest) : this.updateOne(filter, update, rest);
  }

  /** @type {(filter: Doc, options?: Doc | boolean) => Doc} */
  remove(filter, options) {
    const { justOne, ...rest } = typeof options === 'object' ? { ...options } : { justOne: options };
    return justOne ? this.deleteOne(filter, rest) : this.deleteMany(filter, rest);
  }

  /** @type {(document: Doc, options?: Doc) => Doc} */
  save(document, options) {
    if (document?._id === undefined) return this.insertOne(document, options);
    return this.replaceOne({ _id: { $eq: document._id } }, document, { ...options, upsert: true });
  }
}

module.exports = { Collection };
