// What the user can set, on the command line and through `config`.
const { MongoshInvalidInputError } = require('errors');

const defaults = { displayBatchSize: 20, inspectCompact: 3, inspectDepth: 6, maxTimeMS: null };

/** `json` is "canonical", "relaxed" or empty. */
const settings = { ...defaults, json: '', interactive: false };

/** @param {string} key */
function check(key) {
  if (Object.hasOwn(defaults, key)) return;
  throw new MongoshInvalidInputError(`there is no setting "${key}", only ${Object.keys(defaults).join(', ')}`);
}

const config = {
  /** @param {string} key */
  get(key) {
    check(key);
    return settings[key];
  },

  /**
   * @param {string} key
   * @param {number | boolean | null} value
   */
  set(key, value) {
    check(key);
    const isCount = typeof value === 'number' && value >= (key === 'displayBatchSize' ? 1 : 0);
    if (!isCount && value !== defaults[key] && !(key === 'inspectCompact' && value === false)) {
      throw new MongoshInvalidInputError(`${key} must be a positive number`);
    }
    settings[key] = value;
    return `Setting "${key}" has been changed`;
  },

  /** @param {string} key */
  reset(key) {
    config.set(key, defaults[key]);
    return `Setting "${key}" has been reset to its default value`;
  },
};

module.exports = { config, settings };
