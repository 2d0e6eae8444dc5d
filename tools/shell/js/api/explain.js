// What collection.explain() returns: the same methods, which give a plan and change nothing.
const commands = require('api/commands');
const { verbosityOf } = require('api/options');
const { AggregationCursor, FindCursor } = require('api/queries');
const { inspect, notation, unabridged } = require('print/inspect');
const { asData, printed } = require('print/output');
const { escapeControls } = require('print/text');

class ExplainableCursor extends FindCursor {
  _verbosity = '';

  finish() {
    return this.explain(this._verbosity);
  }

  next() {
    return this.finish();
  }

  /** @param {Doc} options */
  [printed](options) {
    return inspect(this.finish(), { ...options, ...unabridged });
  }

  [asData]() {
    return this.finish();
  }
}

class Explainable {
  #collection;
  #name;
  #verbosity;

  /**
   * @param {import('api/collection').Collection} collection
   * @param {string | boolean} [verbosity]
   */
  constructor(collection, verbosity) {
    this.#collection = collection;
    this.#name = collection.getName();
    this.setVerbosity(verbosity);
  }

  getCollection() {
    return this.#collection;
  }

  getVerbosity() {
    return this.#verbosity;
  }

  /** @param {string | boolean} [verbosity] */
  setVerbosity(verbosity) {
    this.#verbosity = verbosityOf(verbosity);
  }

  /** @type {(command: Doc, options?: Doc) => Doc} */
  #explain(command, options) {
    return this.#collection.getDB()._run({ explain: command, verbosity: this.#verbosity }, options ?? {});
  }

  /** @type {(method: string, model: Doc) => Doc} */
  #explainWrite(method, model) {
    const { kind, statement } = commands.writes[method](model);
    return this.#explain(commands.writeCommand(this.#name, kind, [statement], model), model);
  }

  /** @type {(filter?: Doc, projection?: Doc, options?: Doc) => ExplainableCursor} */
  find(filter, projection, options) {
    return Object.assign(new ExplainableCursor(this.#collection, filter, projection, options), {
      _verbosity: this.#verbosity,
    });
  }

  /** @param {any[]} given */
  aggregate(...given) {
    return new AggregationCursor(this.#collection.getDB(), this.#name, given).explain(this.#verbosity);
  }

  /** @type {(filter?: Doc, options?: Doc) => Doc} */
  count(filter, options) {
    return this.#explain(commands.countCommand(this.#name, filter, options), options);
  }

  /** @type {(key: string, filter?: Doc, options?: Doc) => Doc} */
  distinct(key, filter, options) {
    return this.#explain(commands.distinctCommand(this.#name, key, filter, options), options);
  }

  /** @type {(filter: Doc, update: Doc, options?: Doc) => Doc} */
  update(filter, update, options) {
    return this.#explainWrite(options?.multi ? 'updateMany' : 'updateOne', { ...options, filter, update });
  }

  /** @type {(filter: Doc, options?: Doc | boolean) => Doc} */
  remove(filter, options) {
    return this.#explainWrite(options === true || options?.justOne ? 'deleteOne' : 'deleteMany', {
      ...options,
      filter,
    });
  }

  /** @param {Doc} specification */
  findAndModify({ query, update, remove, ...options }) {
    return this.#explain(commands.findAndModifyCommand(this.#name, query, { update, remove }, options), options);
  }

  /** @type {(query: Doc, update: Doc, options?: Doc) => Doc} */
  findOneAndUpdate(query, update, options) {
    return this.findAndModify({ ...options, query, update: commands.changeOf(update) });
  }

  /** @type {(query: Doc, replacement: Doc, options?: Doc) => Doc} */
  findOneAndReplace(query, replacement, options) {
    return this.findAndModify({ ...options, query, update: commands.replacementOf(replacement) });
  }

  /** @type {(query: Doc, options?: Doc) => Doc} */
  findOneAndDelete(query, options) {
    return this.findAndModify({ ...options, query, remove: true });
  }

  [notation]() {
    return `Explainable(${escapeControls(this.#collection.getFullName())})`;
  }
}

module.exports = { Explainable };
