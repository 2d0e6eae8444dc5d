// The other BSON values that JavaScript has no type for. Each names itself in `_bsontype`.
const { BSONError } = require('errors');
const { Buffer } = require('node/buffer');
const { inspect, notation } = require('print/inspect');

class ObjectId {
  /** @param {string | number | Uint8Array | ObjectId} [source] A number is the time of a new one, in seconds. */
  constructor(source) {
    if (source === undefined || source === null) {
      this.hex = host.newObjectId();
    } else if (typeof source === 'number') {
      this.hex = ObjectId.createFromTime(source).hex.slice(0, 8) + host.newObjectId().slice(8);
    } else if (ObjectId.isValid(source)) {
      this.hex = source instanceof Uint8Array ? source.toHex() : String(source).toLowerCase();
    } else {
      throw new BSONError(`an ObjectId is 24 hexadecimal digits, not ${inspect(source)}`);
    }
  }

  /** @param {unknown} source */
  static isValid(source) {
    if (typeof source === 'string') return /^[\da-f]{24}$/i.test(source);
    return source instanceof ObjectId || (source instanceof Uint8Array && source.length === 12);
  }

  /** @type {(seconds: number) => ObjectId} The least of that second. */
  static createFromTime = seconds => new ObjectId((seconds >>> 0).toString(16).padStart(8, '0').padEnd(24, '0'));

  /** @type {(text: string) => ObjectId} */
  static createFromHexString = text => new ObjectId(String(text));

  /** @type {(text: string) => ObjectId} */
  static createFromBase64 = text => new ObjectId(Buffer.from(text, 'base64'));

  get _bsontype() {
    return 'ObjectId';
  }

  get id() {
    return Buffer.from(this.hex, 'hex');
  }

  getTimestamp() {
    return new Date(parseInt(this.hex.slice(0, 8), 16) * 1000);
  }

  /** @param {unknown} other */
  equals(other) {
    return ObjectId.isValid(other) && new ObjectId(other).hex === this.hex;
  }

  toHexString() {
    return this.hex;
  }

  /** @param {string} [encoding] */
  toString(encoding) {
    return encoding === 'base64' ? this.id.toString(encoding) : this.hex;
  }

  toJSON() {
    return this.hex;
  }

  [notation](part) {
    return `ObjectId(${part(this.hex)})`;
  }
}

class Decimal128 {
  /** @param {string | Uint8Array} source */
  constructor(source) {
    try {
      this.bytes = Buffer.from(source instanceof Uint8Array ? source : host.parseDecimal(String(source)));
    } catch {
      throw new BSONError(`${inspect(source)} is not a decimal number of at most 34 digits`);
    }
  }

  /** @type {(text: string) => Decimal128} */
  static fromString = text => new Decimal128(text);

  get _bsontype() {
    return 'Decimal128';
  }

  toString() {
    return host.formatDecimal(this.bytes);
  }

  toJSON() {
    return { $numberDecimal: this.toString() };
  }

  [notation](part) {
    return `Decimal128(${part(this.toString())})`;
  }
}

/** A JavaScript value that is stored as a type which it would not get by itself. */
class Wrapped {
  /** @param {number | string} value */
  constructor(value) {
    this.value = value;
  }

  get _bsontype() {
    return this.constructor.name;
  }

  valueOf() {
    return this.value;
  }

  /** @param {number} [radix] */
  toString(radix) {
    return this.value.toString(radix);
  }

  toJSON() {
    return this.value;
  }

  [notation](part) {
    return `${this._bsontype}(${part(this.value)})`;
  }
}

class Int32 extends Wrapped {
  /** @param {number | string} value */
  constructor(value) {
    super(Number(value) | 0);
  }
}

class Double extends Wrapped {
  /** @param {number | string} value */
  constructor(value) {
    super(Number(value));
  }
}

class BSONSymbol extends Wrapped {}

class Code {
  /**
   * @param {string | Function} code
   * @param {Doc | null} [scope]
   */
  constructor(code = '', scope = null) {
    this.code = code.toString();
    this.scope = scope;
  }

  get _bsontype() {
    return 'Code';
  }

  toJSON() {
    return this.scope ? { ...this } : { code: this.code };
  }

  [notation](part) {
    return `Code(${Object.values(this.toJSON()).map(part).join(', ')})`;
  }
}

/** A pattern in the store's own syntax, which is PCRE2's. */
class BSONRegExp {
  /**
   * @param {string} pattern
   * @param {string} [options]
   */
  constructor(pattern, options = '') {
    if (/[^ilmsux]/.test(options)) throw new BSONError(`a pattern's options are among "ilmsux", not "${options}"`);
    this.pattern = pattern;
    this.options = [...options].sort().join('');
  }

  /** @type {(pattern: RegExp) => BSONRegExp} JavaScript's other flags mean nothing to the store. */
  static fromRegExp = ({ source, flags }) => new BSONRegExp(source, flags.replace(/[^imsu]/g, ''));

  get _bsontype() {
    return 'BSONRegExp';
  }

  [notation](part) {
    return `BSONRegExp(${part(this.pattern)}, ${part(this.options)})`;
  }
}

/** It is stored as the document {$ref, $id, $db}. */
class DBRef {
  /**
   * @param {string} collection
   * @param {unknown} oid
   * @param {string} [db]
   * @param {Doc} [fields]
   */
  constructor(collection, oid, db, fields = {}) {
    Object.assign(this, { collection, oid, db, fields });
  }

  /** @param {Doc} document It is returned as it is unless it is a reference. */
  static recognise(document) {
    if (typeof document.$ref !== 'string' || document.$id === undefined) return document;
    const { $ref, $id, $db, ...fields } = document;
    return Object.keys(fields).some(name => name.startsWith('$')) ? document : new DBRef($ref, $id, $db, fields);
  }

  get _bsontype() {
    return 'DBRef';
  }

  toJSON() {
    return { $ref: this.collection, $id: this.oid, ...(this.db != null && { $db: this.db }), ...this.fields };
  }

  [notation](part) {
    const rest = Object.keys(this.fields).length > 0 ? [this.db, this.fields] : this.db == null ? [] : [this.db];
    return `DBRef(${[this.collection, this.oid, ...rest].map(part).join(', ')})`;
  }
}

class Bound {
  get _bsontype() {
    return this.constructor.name;
  }

  /** So that the class itself can stand for the value, as in `{ $gt: MinKey }`. */
  static toBSON() {
    return new this();
  }

  [notation]() {
    return `${this._bsontype}()`;
  }
}

class MinKey extends Bound {}
class MaxKey extends Bound {}

module.exports = { BSONRegExp, BSONSymbol, Code, DBRef, Decimal128, Double, Int32, MaxKey, MinKey, ObjectId };
