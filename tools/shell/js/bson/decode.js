// BSON to JavaScript values. The library has checked the bytes.
const { Binary, binaryOf } = require('bson/binary');
const { Long, Timestamp } = require('bson/long');
const { BSONRegExp, Code, DBRef, Decimal128, MaxKey, MinKey, ObjectId } = require('bson/types');

/**
 * A RegExp if JavaScript can read the pattern and has its flags.
 * @param {string} pattern
 * @param {string} options
 */
function patternOf(pattern, options) {
  try {
    return new RegExp(pattern, options);
  } catch {
    return new BSONRegExp(pattern, options);
  }
}

class Reader {
  at = 0;

  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.bytes = bytes;
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  /**
   * Returns where it was.
   * @param {number} count
   */
  skip(count) {
    return (this.at += count) - count;
  }

  int32() {
    return this.view.getInt32(this.skip(4), true);
  }

  /** @param {number} count */
  raw(count) {
    return this.bytes.subarray(this.skip(count), this.at);
  }

  /** @param {number} size Without the zero byte after it. Short ASCII is copied here, which saves a call into C++. */
  text(size) {
    const start = this.skip(size + 1);
    const codes = [];
    for (let at = start; size <= 200 && at < start + size && this.bytes[at] < 0x80; at++) codes.push(this.bytes[at]);
    return codes.length === size
      ? String.fromCharCode.apply(null, codes)
      : host.decodeUtf8(this.bytes.subarray(start, start + size));
  }

  name() {
    return this.text(this.bytes.indexOf(0, this.at) - this.at);
  }

  string() {
    return this.text(this.int32() - 1);
  }

  document() {
    const fields = {};
    this.skip(4);
    for (let type; (type = this.bytes[this.at++]) !== 0;) {
      const name = this.name();
      const value = decodings[type](this);
      if (name !== '__proto__') fields[name] = value;
      else Object.defineProperty(fields, name, { value, enumerable: true, writable: true, configurable: true });
    }
    return fields;
  }

  array() {
    const elements = [];
    this.skip(4);
    for (let type; (type = this.bytes[this.at++]) !== 0;) {
      this.at = this.bytes.indexOf(0, this.at) + 1;
      elements.push(decodings[type](this));
    }
    return elements;
  }

  binary() {
    const size = this.int32();
    const subtype = this.bytes[this.at++];
    return binaryOf(this.raw(size).subarray(subtype === Binary.SUBTYPE_BYTE_ARRAY ? 4 : 0), subtype);
  }

  codeWithScope() {
    this.skip(4);
    return new Code(this.string(), this.document());
  }
}

/** @type {Record<number, (from: Reader) => unknown>} By the number of the BSON type. */
const decodings = {
  0x01: from => from.view.getFloat64(from.skip(8), true),
  0x02: from => from.string(),
  0x03: from => DBRef.recognise(from.document()),
  0x04: from => from.array(),
  0x05: from => from.binary(),
  0x06: () => undefined,
  0x07: from => new ObjectId(from.raw(12)),
  0x08: from => from.bytes[from.at++] === 1,
  0x09: from => new Date((from.int32() >>> 0) + from.int32() * 2 ** 32),
  0x0a: () => null,
  0x0b: from => patternOf(from.name(), from.name()),
  0x0c: from => new DBRef(from.string(), new ObjectId(from.raw(12))),
  0x0d: from => new Code(from.string()),
  0x0e: from => from.string(),
  0x0f: from => from.codeWithScope(),
  0x10: from => from.int32(),
  0x11: from => new Timestamp(new Long(from.int32(), from.int32())),
  0x12: from => new Long(from.int32(), from.int32()),
  0x13: from => new Decimal128(from.raw(16)),
  0x7f: () => new MaxKey(),
  0xff: () => new MinKey(),
};

/**
 * @param {Uint8Array} bytes
 * @returns {Doc}
 */
const decode = bytes => new Reader(bytes).document();

module.exports = { decode };
