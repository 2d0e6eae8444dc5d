// Checks the arguments of reads and writes, and builds their commands and statements. Collections, bulk writes and
// explain share it.
const { checkOptions, defined, pick, sortOf } = require('api/options');
const { isDocument } = require('bson/encode');
const { ObjectId } = require('bson/types');
const { MongoInvalidArgumentError, MongoshInvalidInputError } = require('errors');

/** @typedef {{kind: 'insert' | 'update' | 'delete', statement: Doc}} Write */

/** The options that belong to a whole write command, and not to one of its statements. */
const writeOptions = ['ordered', 'bypassDocumentValidation', 'let'];
const searchOptions = ['hint', 'collation'];
const updateOptions = ['upsert', 'arrayFilters', ...searchOptions];

/** @param {unknown} filter */
function filterOf(filter) {
  if (filter === undefined || filter === null) return {};
  if (filter instanceof ObjectId) return { _id: filter };
  if (!isDocument(filter)) throw new MongoInvalidArgumentError('a filter must be an object or an ObjectId');
  return filter;
}

/**
 * The filter of a write, where a variable that was never set must not come to mean every document.
 * @param {unknown} filter
 */
function requiredFilter(filter) {
  if (filter === undefined || filter === null)
    throw new MongoshInvalidInputError('a write needs a filter: {} matches all');
  return filterOf(filter);
}

/** @param {Doc | Map<string, unknown>} document */
const hasOperators = document =>
  (document instanceof Map ? [...document.keys()] : Object.keys(document))[0]?.startsWith('$');

/** @param {any} update */
function changeOf(update) {
  if (Array.isArray(update) ? update.length > 0 : isDocument(update) && hasOperators(update)) return update;
  throw new MongoInvalidArgumentError(
    'an update needs operators such as $set, or a pipeline: to replace, use replaceOne',
  );
}

/** @param {any} document */
function replacementOf(document) {
  if (isDocument(document) && !hasOperators(document)) return document;
  throw new MongoInvalidArgumentError('a replacement must be a document without operators: to update, use updateOne');
}

/**
 * @param {any} document It is left as it is.
 * @returns {Write & {id: unknown}}
 */
function insertion(document) {
  if (!isDocument(document))
    throw new MongoInvalidArgumentError('only an object can be inserted, and many by insertMany');
  const id = (document instanceof Map ? document.get('_id') : document._id) ?? new ObjectId();
  return {
    kind: 'insert',
    id,
    statement: document instanceof Map ? new Map(document).set('_id', id) : { ...document, _id: id },
  };
}

/** @type {(filter: unknown, u: Doc, multi: boolean, options: Doc) => Write} */
const updating = (filter, u, multi, options) => ({
  kind: 'update',
  statement: {
    q: requiredFilter(filter),
    u,
    ...(multi && { multi }),
    ...pick({ ...options, sort: sortOf(options.sort) }, [...updateOptions, 'sort']),
  },
});

/** @type {(filter: unknown, limit: number, options: Doc) => Write} */
const deleting = (filter, limit, options) => ({
  kind: 'delete',
  statement: { q: requiredFilter(filter), limit, ...pick(options, searchOptions) },
});

/** @type {Record<string, (model: Doc) => Write>} Each takes what bulkWrite does under the same name. */
const writes = {
  insertOne: model => insertion(model.document ?? model),
  updateOne: model => updating(model.filter, changeOf(model.update), false, model),
  updateMany: model => updating(model.filter, changeOf(model.update), true, model),
  replaceOne: model => updating(model.filter, replacementOf(model.replacement), false, model),
  deleteOne: model => deleting(model.filter, 1, model),
  deleteMany: model => deleting(model.filter, 0, model),
};

const batchFields = { insert: 'documents', update: 'updates', delete: 'deletes' };

/**
 * @param {string} collection
 * @param {Write['kind']} kind
 * @param {unknown[]} statements
 * @param {Doc} options
 */
function writeCommand(collection, kind, statements, options) {
  const applicable = {
    insert: ['ordered', 'bypassDocumentValidation'],
    update: writeOptions,
    delete: ['ordered', 'let'],
  };
  return { [kind]: collection, [batchFields[kind]]: statements, ...pick(options, applicable[kind]) };
}

/** @param {Doc} options */
function returnsNew({ returnDocument, returnNewDocument, returnOriginal, new: isNew }) {
  if (returnDocument === undefined) return returnNewDocument ?? isNew ?? returnOriginal === false;
  if (['before', 'after'].includes(returnDocument)) return returnDocument === 'after';
  throw new MongoshInvalidInputError('returnDocument is either "before" or "after"');
}

const modifyOptions = [...updateOptions, 'bypassDocumentValidation', 'let'];
const resultOptions = ['sort', 'projection', 'fields', 'returnDocument', 'returnNewDocument', 'returnOriginal', 'new'];

/**
 * @param {string} collection
 * @param {unknown} filter
 * @param {Doc} action `update` or `remove`.
 * @param {Doc} [given]
 */
function findAndModifyCommand(collection, filter, action, given) {
  const options = checkOptions('findAndModify', given, [...modifyOptions, ...resultOptions]);
  return defined({
    findAndModify: collection,
    query: requiredFilter(filter),
    ...action,
    new: Boolean(returnsNew(options)),
    sort: sortOf(options.sort),
    fields: options.projection ?? options.fields,
    ...pick(options, modifyOptions),
  });
}

/** @type {(collection: string, filter: unknown, options?: Doc) => Doc} */
function countCommand(collection, filter, options) {
  const known = ['skip', 'limit', ...searchOptions];
  return { count: collection, query: filterOf(filter), ...pick(checkOptions('count', options, known), known) };
}

/** @type {(collection: string, key: string, filter: unknown, options?: Doc) => Doc} */
function distinctCommand(collection, key, filter, options) {
  return {
    distinct: collection,
    key,
    query: filterOf(filter),
    ...pick(checkOptions('distinct', options, searchOptions), searchOptions),
  };
}

module.exports = {
  changeOf,
  countCommand,
  distinctCommand,
  filterOf,
  findAndModifyCommand,
  replacementOf,
  searchOptions,
  updateOptions,
  writeCommand,
  writeOptions,
  writes,
};
