// The everyday part of Node's Buffer.
const { notation } = require('print/inspect');

/** @type {Record<string, {encode: (text: string) => Uint8Array, decode: (bytes: Uint8Array) => string}>} */
const encodings = {
  utf8: { encode: text => host.encodeUtf8(text), decode: bytes => host.decodeUtf8(bytes) },
  hex: { encode: text => Uint8Array.fromHex(/^([\da-f]{2})*/i.exec(text)[0]), decode: bytes => bytes.toHex() },
  base64: {
    encode: text => Uint8Array.fromBase64(text.replaceAll('-', '+').replaceAll('_', '/').replaceAll('=', '')),
    decode: bytes => bytes.toBase64(),
  },
  latin1: {
    encode: text => Uint8Array.from(text, character => character.charCodeAt(0)),
    decode: bytes => Array.from(bytes, byte => String.fromCharCode(byte)).join(''),
  },
};
encodings['utf-8'] = encodings.utf8;
encodings.ascii = encodings.binary = encodings.latin1;

/** @param {string} name */
function encoding(name = 'utf8') {
  if (!Object.hasOwn(encodings, name.toLowerCase())) throw new TypeError(`the encoding ${name} is not supported`);
  return encodings[name.toLowerCase()];
}

class Buffer extends Uint8Array {
  /**
   * @param {string | ArrayLike<number> | ArrayBuffer} source
   * @param {string} [encodingName]
   */
  static from(source, encodingName) {
    return new Buffer(typeof source === 'string' ? encoding(encodingName).encode(source) : source);
  }

  /**
   * @param {number} size
   * @param {number} [byte]
   */
  static alloc(size, byte = 0) {
    return new Buffer(size).fill(byte);
  }

  /** @param {Uint8Array[]} parts */
  static concat(parts) {
    const whole = new Buffer(parts.reduce((size, part) => size + part.length, 0));
    let at = 0;
    for (const part of parts) {
      whole.set(part, at);
      at += part.length;
    }
    return whole;
  }

  /** @param {unknown} value */
  static isBuffer(value) {
    return value instanceof Buffer;
  }

  /**
   * @param {string | Uint8Array} source
   * @param {string} [encodingName]
   */
  static byteLength(source, encodingName) {
    return Buffer.from(source, encodingName).length;
  }

  /** @param {Uint8Array} other */
  equals(other) {
    return this.length === other.length && this.every((byte, at) => byte === other[at]);
  }

  /**
   * @param {string} [encodingName]
   * @param {number} [start]
   * @param {number} [end]
   */
  toString(encodingName, start, end) {
    return encoding(encodingName).decode(this.subarray(start, end));
  }

  toJSON() {
    return { type: 'Buffer', data: [...this] };
  }

  [notation]() {
    const rest = this.length - 50;
    const bytes = this.toString('hex', 0, 50).replace(/..(?!$)/g, '$& ');
    return `<Buffer ${bytes}${rest > 0 ? ` ... ${rest} more byte${rest > 1 ? 's' : ''}` : ''}>`;
  }
}

module.exports = { Buffer };
