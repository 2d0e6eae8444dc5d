// The web's globals that Node has too, and scripts use.
const { UUID } = require('bson/binary');
const { Buffer } = require('node/buffer');

class TextEncoder {
  /** @param {string} text */
  encode(text = '') {
    return host.encodeUtf8(String(text));
  }
}

class TextDecoder {
  /** @param {string} [encoding] */
  constructor(encoding = 'utf-8') {
    this.encoding = encoding;
  }

  /** @param {Uint8Array | ArrayBuffer} bytes */
  decode(bytes) {
    return Buffer.from(bytes).toString(this.encoding);
  }
}

/** @param {any} value A deep copy of plain data. BSON values do not change, and are shared. */
function structuredClone(value) {
  if (value === null || typeof value !== 'object' || value._bsontype) return value;
  if (value instanceof Date || value instanceof RegExp || value instanceof Uint8Array)
    return new value.constructor(value);
  if (value instanceof Map || value instanceof Set) return new value.constructor(structuredClone([...value]));
  return Array.isArray(value) ? value.map(structuredClone) : Object.fromEntries(structuredClone(Object.entries(value)));
}

const crypto = {
  randomUUID: () => new UUID().toString(),
  /** @param {number} size */
  randomBytes: size =>
    Buffer.concat(Array.from({ length: Math.ceil(size / 16) }, () => host.randomBytes16())).subarray(0, size),
};

module.exports = {
  TextDecoder,
  TextEncoder,
  /** @param {string} base64 */
  atob: base64 => Buffer.from(base64, 'base64').toString('latin1'),
  /** @param {string} text */
  btoa: text => Buffer.from(text, 'latin1').toString('base64'),
  crypto,
  structuredClone,
};
