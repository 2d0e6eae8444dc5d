// JavaScript values to BSON.
const { Binary } = require('bson/binary');
const { Long } = require('bson/long');
const { BSONRegExp, Code } = require('bson/types');
const { BSONError } = require('errors');

/** The store's own limit is lower. This one stops an object that holds itself. */
const MAX_DEPTH = 220;

/** @param {number} number */
const isInt32 = number => (number | 0) === number && !Object.is(number, -0);

class Writer {
  bytes = new Uint8Array(4096);
  view = new DataView(this.bytes.buffer);
  size = 0;
  depth = 0;

  /**
   * Makes room, which replaces `bytes` and `view`, and returns where that is.
   * @param {number} count
   */
  claim(count) {
    const at = this.size;
    this.size += count;
    if (this.size > this.bytes.length) {
      const larger = new Uint8Array(this.size * 2);
      larger.set(this.bytes);
      this.bytes = larger;
      this.view = new DataView(this.bytes.buffer);
    }
    return at;
  }

  /** @param {number} value */
  byte(value) {
    const at = this.claim(1);
    this.bytes[at] = value;
  }

  /** @param {number} value */
  int32(value) {
    const at = this.claim(4);
    this.view.setInt32(at, value, true);
  }

  /** @param {number} value */
  double(value) {
    const at = this.claim(8);
    this.view.setFloat64(at, value, true);
  }

  /** @param {Uint8Array} bytes */
  raw(bytes) {
    const at = this.claim(bytes.length);
    this.bytes.set(bytes, at);
  }

  /** @param {string} text It gets a zero byte after it. Short ASCII is copied here, which saves a call into C++. */
  text(text) {
    if (text.length > 200 || /[^\0-\x7F]/.test(text)) {
      this.raw(host.encodeUtf8(text));
    } else {
      const at = this.claim(text.length);
      for (let index = 0; index < text.length; index++) this.bytes[at + index] = text.charCodeAt(index);
    }
    this.byte(0);
  }

  /** @param {string} name */
  name(name) {
    if (name.includes('\0')) throw new BSONError("a field's name or a pattern cannot hold a zero byte");
    this.text(name);
  }

  /** @param {string} text */
  string(text) {
    const start = this.claim(4);
    this.text(text);
    this.view.setInt32(start, this.size - start - 4, true);
  }

  /** @param {Doc | unknown[] | Map<string, unknown>} fields */
  document(fields) {
    if (++this.depth > MAX_DEPTH) throw new BSONError('the document holds itself, or is nested too deeply');
    const start = this.claim(4);
    if (Array.isArray(fields) || fields instanceof Map) {
      for (const [name, value] of fields.entries()) this.field(String(name), value);
    } else {
      for (const name of Object.keys(fields)) this.field(name, fields[name]);
    }
    this.byte(0);
    this.view.setInt32(start, this.size - start, true);
    this.depth--;
  }

  /**
   * @param {string} name
   * @param {any} value
   */
  field(name, value) {
    if (typeof value === 'symbol') return;
    const at = this.claim(1);
    this.name(name);
    const type = this.value(typeof value?.toBSON === 'function' ? value.toBSON() : value);
    this.bytes[at] = type;
  }

  /**
   * Returns the number of its BSON type.
   * @param {any} value
   * @returns {number}
   */
  value(value) {
    if (value === null || value === undefined) return 0x0a;
    const { 0: type, 1: write } = encodings[kindOf(value)];
    write(this, value);
    return type;
  }
}

/** @param {any} value */
function kindOf(value) {
  if (typeof value === 'number') return isInt32(value) ? 'Int32' : 'Double';
  if (typeof value !== 'object') return typeof value;
  // A stored document may have a field of this name, but only a class has it in its prototype.
  const named = Object.hasOwn(value, '_bsontype') ? undefined : value._bsontype;
  if (named) return named === 'Code' && value.scope ? 'CodeWithScope' : named;
  if (Array.isArray(value)) return 'Array';
  if (value instanceof Date) return 'Date';
  if (value instanceof RegExp) return 'RegExp';
  return value instanceof Uint8Array ? 'Uint8Array' : 'Document';
}

/** @type {(out: Writer, value: {low: number, high: number}) => void} */
function writeHalves(out, { low, high }) {
  out.int32(low);
  out.int32(high);
}

/** @type {(out: Writer, value: Binary) => void} */
function writeBinary(out, { buffer, sub_type: subtype }) {
  const repeatsSize = subtype === Binary.SUBTYPE_BYTE_ARRAY;
  out.int32(buffer.length + (repeatsSize ? 4 : 0));
  out.byte(subtype);
  if (repeatsSize) out.int32(buffer.length);
  out.raw(buffer);
}

/** @type {(out: Writer, value: BSONRegExp) => void} */
function writePattern(out, { pattern, options }) {
  out.name(pattern);
  out.name(options);
}

/** @type {(out: Writer, value: Code) => void} */
function writeCodeWithScope(out, { code, scope }) {
  const start = out.claim(4);
  out.string(code);
  out.document(scope);
  out.view.setInt32(start, out.size - start, true);
}

/** @type {(out: Writer, value: bigint) => void} */
function writeBigInt(out, value) {
  if (BigInt.asIntN(64, value) !== value) throw new BSONError(`${value} does not fit in 64 bits`);
  writeHalves(out, Long.fromBigInt(value));
}

/** @type {(out: Writer, value: Date) => void} */
function writeDate(out, date) {
  if (Number.isNaN(date.getTime())) throw new BSONError('an Invalid Date cannot be stored');
  writeHalves(out, { low: date.getTime() | 0, high: Math.floor(date.getTime() / 2 ** 32) });
}

/** @type {Record<string, [number, (out: Writer, value: any) => void]>} */
const encodings = {
  Double: [0x01, (out, value) => out.double(Number(value))],
  string: [0x02, (out, text) => out.string(text)],
  Document: [0x03, (out, fields) => out.document(fields)],
  DBRef: [0x03, (out, reference) => out.document(reference.toJSON())],
  Array: [0x04, (out, elements) => out.document(elements)],
  Binary: [0x05, writeBinary],
  Uint8Array: [0x05, (out, bytes) => writeBinary(out, new Binary(bytes))],
  ObjectId: [0x07, (out, id) => out.raw(Uint8Array.fromHex(id.hex))],
  boolean: [0x08, (out, flag) => out.byte(Number(flag))],
  Date: [0x09, writeDate],
  BSONRegExp: [0x0b, writePattern],
  RegExp: [0x0b, (out, pattern) => writePattern(out, BSONRegExp.fromRegExp(pattern))],
  Code: [0x0d, (out, { code }) => out.string(code)],
  function: [0x0d, (out, code) => out.string(new Code(code).code)],
  BSONSymbol: [0x0e, (out, { value }) => out.string(value)],
  CodeWithScope: [0x0f, writeCodeWithScope],
  Int32: [0x10, (out, value) => out.int32(Number(value))],
  Timestamp: [0x11, writeHalves],
  Long: [0x12, writeHalves],
  bigint: [0x12, writeBigInt],
  Decimal128: [0x13, (out, { bytes }) => out.raw(bytes)],
  MaxKey: [0x7f, () => {}],
  MinKey: [0xff, () => {}],
  Encoded: [0x03, (out, { bytes }) => out.raw(bytes)],
};

/** @type {Writer | undefined} Making one costs more than most documents do. It is taken, as a getter may encode too. */
let spare;

/** @param {Doc} document */
function encode(document) {
  const out = spare ?? new Writer();
  spare = undefined;
  out.size = 0;
  out.document(document);
  spare = out;
  return out.bytes.slice(0, out.size);
}

/** A document that is encoded early, to learn its size, and later goes into a command as it is. */
class Encoded {
  /** @param {Doc} document */
  constructor(document) {
    this.bytes = encode(document);
  }

  get _bsontype() {
    return 'Encoded';
  }
}

/** @param {unknown} value */
const isDocument = value => value !== null && value !== undefined && kindOf(value) === 'Document';

module.exports = { Encoded, encode, isDocument, isInt32, kindOf };
