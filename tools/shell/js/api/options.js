// From the options of a method to the fields of its command.
const { isDocument } = require('bson/encode');
const { MongoshInvalidInputError } = require('errors');
const { warn } = require('print/output');

/** Every method takes these, and Database._run applies them. Reads go to the primary, whatever the preference. */
const commonOptions = [
  'session',
  'writeConcern',
  'w',
  'j',
  'wtimeout',
  'readConcern',
  'readPreference',
  'maxTimeMS',
  'comment',
];

/**
 * Without the fields that are undefined, which would be sent as null.
 * @param {Doc} fields
 */
function defined(fields) {
  const kept = {};
  for (const name of Object.keys(fields)) if (fields[name] !== undefined) kept[name] = fields[name];
  return kept;
}

/**
 * @param {Doc} options
 * @param {string[]} names
 */
const pick = (options, names) => defined(Object.fromEntries(names.map(name => [name, options[name] ?? undefined])));

/**
 * For a command whose own options all pass through, for the store to check.
 * @param {Doc} options
 */
const ownOptions = options =>
  pick(
    options,
    Object.keys(options).filter(name => !commonOptions.includes(name)),
  );

/**
 * mongosh ignores an option that it does not know, and its scripts must run. So a misspelt one gets a warning.
 * @param {string} method
 * @param {Doc | null | undefined} options
 * @param {string[]} known
 * @returns {Doc}
 */
function checkOptions(method, options, known) {
  if (options === undefined || options === null) return {};
  if (!isDocument(options)) throw new MongoshInvalidInputError(`the options of ${method} must be an object`);
  for (const name of Object.keys(options)) {
    if (!known.includes(name) && !commonOptions.includes(name))
      warn(`${method} has no option "${name}", and ignores it`);
  }
  return options;
}

/**
 * @param {Doc} options
 * @returns {Doc | undefined}
 */
function writeConcernIn(options) {
  const given = options.writeConcern ?? options;
  if (typeof given !== 'object') return { w: given };
  const concern = defined({ w: given.w, j: given.j ?? given.journal, wtimeout: given.wtimeout ?? given.wtimeoutMS });
  return Object.keys(concern).length > 0 ? concern : undefined;
}

/** @param {string | Doc | undefined} concern */
const readConcernOf = concern => (typeof concern === 'string' ? { level: concern } : concern);

const directions = { asc: 1, ascending: 1, desc: -1, descending: -1 };

/**
 * @param {Doc | Map<string, unknown> | string | unknown[] | undefined} sort Also "name", ["name", -1] or a list of those.
 * @returns {Map<string, unknown> | undefined} A Map, so that names which are numbers keep their place.
 */
function sortOf(sort) {
  if (sort === undefined || sort === null) return undefined;
  const directionOf = given => directions[String(given).toLowerCase()] ?? given;
  const isPair = Array.isArray(sort) && sort.length === 2 && typeof directionOf(sort[1]) === 'number';
  const list =
    typeof sort === 'string' || isPair
      ? [sort]
      : Array.isArray(sort) || sort instanceof Map
        ? [...sort]
        : Object.entries(sort);
  return new Map(list.map(item => (typeof item === 'string' ? [item, 1] : [item[0], directionOf(item[1])])));
}

/** @param {string | boolean} [verbosity] */
function verbosityOf(verbosity) {
  if (typeof verbosity === 'string') return verbosity;
  return verbosity ? 'allPlansExecution' : 'queryPlanner';
}

module.exports = { checkOptions, defined, ownOptions, pick, readConcernOf, sortOf, verbosityOf, writeConcernIn };
