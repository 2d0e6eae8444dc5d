// BSON's binary data, and the UUIDs among it.
const { BSONError } = require('errors');
const { Buffer } = require('node/buffer');
const { notation } = require('print/inspect');

class Binary {
  static SUBTYPE_DEFAULT = 0;
  static SUBTYPE_BYTE_ARRAY = 2;
  static SUBTYPE_UUID_OLD = 3;
  static SUBTYPE_UUID = 4;
  static SUBTYPE_MD5 = 5;
  static SUBTYPE_USER_DEFINED = 128;

  /**
   * @param {ArrayLike<number>} [bytes]
   * @param {number} [subtype]
   */
  constructor(bytes = [], subtype = 0) {
    if (typeof bytes !== 'object') throw new BSONError('Binary takes bytes: for text, use BinData or HexData');
    if (!Number.isInteger(subtype) || subtype < 0 || subtype > 255) throw new BSONError('a subtype is from 0 to 255');
    this.buffer = Buffer.from(bytes);
    this.sub_type = subtype;
    this.position = this.buffer.length;
  }

  /** @type {(text: string, subtype?: number) => Binary} */
  static createFromBase64 = (text, subtype) => new Binary(Buffer.from(text, 'base64'), subtype);

  /** @type {(text: string, subtype?: number) => Binary} */
  static createFromHexString = (text, subtype) => new Binary(Buffer.from(text, 'hex'), subtype);

  get _bsontype() {
    return 'Binary';
  }

  length() {
    return this.position;
  }

  value() {
    return this.buffer;
  }

  /**
   * @param {number} position
   * @param {number} length
   */
  read(position, length) {
    return this.buffer.subarray(position, length > 0 ? position + length : undefined);
  }

  base64() {
    return this.buffer.toString('base64');
  }

  hex() {
    return this.buffer.toString('hex');
  }

  toUUID() {
    if (this.sub_type !== Binary.SUBTYPE_UUID) throw new BSONError(`a UUID has subtype 4, not ${this.sub_type}`);
    return new UUID(this.buffer);
  }

  /** @param {string} [encoding] */
  toString(encoding) {
    return this.buffer.toString(encoding);
  }

  toJSON() {
    return this.base64();
  }

  [notation](part) {
    if (this.position === 16 && this.sub_type === Binary.SUBTYPE_UUID) return `UUID(${part(this.toUUID().toString())})`;
    if (this.position === 16 && this.sub_type === Binary.SUBTYPE_MD5) return `MD5(${part(this.hex())})`;
    return `Binary.createFromBase64(${part(this.base64())}, ${part(this.sub_type)})`;
  }
}

/** @param {unknown} [source] */
function uuidBytes(source) {
  if (source === undefined) {
    const bytes = host.randomBytes16();
    bytes[6] = (bytes[6] & 0x0f) | 0x40; // Version 4.
    bytes[8] = (bytes[8] & 0x3f) | 0x80;
    return bytes;
  }
  if (!UUID.isValid(source)) throw new BSONError('a UUID is 32 hexadecimal digits, with or without dashes');
  if (typeof source === 'string') return Uint8Array.fromHex(source.replaceAll('-', ''));
  return source instanceof UUID ? source.buffer : source;
}

class UUID extends Binary {
  /** @param {string | Uint8Array | UUID} [source] Without one it is random. */
  constructor(source) {
    super(uuidBytes(source), Binary.SUBTYPE_UUID);
  }

  /** @param {unknown} source */
  static isValid(source) {
    if (typeof source === 'string') return /^[\da-f]{32}$/i.test(source.replaceAll('-', ''));
    return source instanceof UUID || (source instanceof Uint8Array && source.length === 16);
  }

  /** @param {unknown} other */
  equals(other) {
    return UUID.isValid(other) && this.buffer.equals(uuidBytes(other));
  }

  /** @param {boolean} [withDashes] */
  toHexString(withDashes = true) {
    return withDashes ? this.hex().replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-') : this.hex();
  }

  toBinary() {
    return new Binary(this.buffer, Binary.SUBTYPE_UUID);
  }

  /** @param {string} [encoding] */
  toString(encoding) {
    return encoding === undefined ? this.toHexString() : super.toString(encoding);
  }

  toJSON() {
    return this.toHexString();
  }
}

/**
 * @param {Uint8Array} bytes
 * @param {number} subtype
 */
const binaryOf = (bytes, subtype) =>
  subtype === Binary.SUBTYPE_UUID && bytes.length === 16 ? new UUID(bytes) : new Binary(bytes, subtype);

module.exports = { Binary, UUID, binaryOf };
