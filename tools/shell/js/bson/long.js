// BSON's 64-bit values. They keep two 32-bit halves, as scripts expect, and calculate with BigInt.
const { BSONError } = require('errors');
const { notation } = require('print/inspect');

/** @typedef {Long | number | bigint | string} LongLike */

class Long {
  /**
   * @param {number | bigint | string} [low] The low half, or the whole value.
   * @param {number | boolean} [high] The high half, or after a whole value whether it is unsigned.
   * @param {boolean} [unsigned]
   */
  constructor(low = 0, high = 0, unsigned = false) {
    if (typeof low === 'string') return Long.fromString(low, high === true);
    if (typeof low === 'bigint') return Long.fromBigInt(low, high === true);
    // mongosh would keep only the low half, which nobody means by Long(-1) or Long(Date.now()).
    if (arguments.length === 1) return low instanceof Long ? low : Long.fromNumber(low);
    this.high = high | 0;
    this.low = low | 0;
    this.unsigned = Boolean(unsigned);
  }

  /** @type {(value: bigint, unsigned?: boolean) => Long} */
  static fromBigInt = (value, unsigned) =>
    new Long(Number(BigInt.asIntN(32, value)), Number(BigInt.asIntN(32, value >> 32n)), unsigned);

  /** @type {(low: number, high: number, unsigned?: boolean) => Long} */
  static fromBits = (low, high, unsigned) => new Long(low, high, unsigned);

  /** @type {(value: number, unsigned?: boolean) => Long} */
  static fromInt = (value, unsigned) => Long.fromNumber(value | 0, unsigned);

  /**
   * @param {number} value Beyond the range it gives the nearest end.
   * @param {boolean} [unsigned]
   */
  static fromNumber(value, unsigned) {
    const [least, beyond] = unsigned ? [0n, 2n ** 64n] : [-(2n ** 63n), 2n ** 63n];
    return Long.fromBigInt(
      value <= least ? least : value >= beyond ? beyond - 1n : BigInt(Math.trunc(value) || 0),
      unsigned,
    );
  }

  /**
   * @param {string} text
   * @param {boolean | number} [unsigned] Or the radix.
   * @param {number} [radix]
   */
  static fromString(text, unsigned = false, radix = 10) {
    if (typeof unsigned === 'number') return Long.fromString(text, false, unsigned);
    const [, sign, whole = ''] = /^\s*([+-]?)([\da-z]+)(?:\.\d*)?\s*$/i.exec(text) ?? [];
    const digits = Array.from(whole, digit => parseInt(digit, radix));
    if (digits.length === 0 || digits.length > 64 || digits.includes(NaN))
      throw new BSONError(`"${text}" is not an integer`);
    const value = digits.reduce((sum, digit) => sum * BigInt(radix) + BigInt(digit), 0n) * (sign === '-' ? -1n : 1n);
    const long = Long.fromBigInt(value, unsigned);
    if (long.toBigInt() !== value) throw new BSONError(`${text} does not fit in 64 bits`);
    return long;
  }

  /**
   * @param {LongLike} value
   * @param {boolean} [unsigned]
   */
  static fromValue(value, unsigned) {
    if (typeof value === 'object') return new Long(value.low, value.high, unsigned ?? value.unsigned);
    return typeof value === 'number' ? Long.fromNumber(value, unsigned) : new Long(value, unsigned);
  }

  /** @type {(value: unknown) => boolean} */
  static isLong = value => value instanceof Long;

  static ZERO = Long.fromInt(0);
  static ONE = Long.fromInt(1);
  static NEG_ONE = Long.fromInt(-1);
  static MIN_VALUE = Long.fromNumber(-Infinity);
  static MAX_VALUE = Long.fromNumber(Infinity);

  get _bsontype() {
    return 'Long';
  }

  toBigInt() {
    return (BigInt(this.unsigned ? this.high >>> 0 : this.high) << 32n) | BigInt(this.low >>> 0);
  }

  /** @param {number} [radix] */
  toString(radix) {
    return this.toBigInt().toString(radix);
  }

  [notation](part) {
    return `Long(${part(this.toString())}${this.unsigned ? `, ${part(true)}` : ''})`;
  }
}

/** @param {LongLike} value */
const big = value => Long.fromValue(value).toBigInt();

/**
 * Methods as functions of BigInts, by their names. A BigInt result becomes a Long.
 * @type {Record<string, (a: bigint, b: bigint) => bigint | number | boolean>}
 */
const operations = {
  add: (a, b) => a + b,
  'subtract sub': (a, b) => a - b,
  'multiply mul': (a, b) => a * b,
  'divide div': (a, b) => a / b,
  'modulo mod rem': (a, b) => a % b,
  'negate neg': a => -a,
  and: (a, b) => a & b,
  or: (a, b) => a | b,
  xor: (a, b) => a ^ b,
  not: a => ~a,
  'shiftLeft shl': (a, b) => a << (b & 63n),
  'shiftRight shr': (a, b) => a >> (b & 63n),
  'shiftRightUnsigned shru': (a, b) => BigInt.asUintN(64, a) >> (b & 63n),
  'compare comp': (a, b) => (a > b) - (a < b),
  'equals eq': (a, b) => a === b,
  'notEquals neq ne': (a, b) => a !== b,
  'lessThan lt': (a, b) => a < b,
  'lessThanOrEqual lte le': (a, b) => a <= b,
  'greaterThan gt': (a, b) => a > b,
  'greaterThanOrEqual gte ge': (a, b) => a >= b,
  'isZero eqz': a => a === 0n,
  isNegative: a => a < 0n,
  isPositive: a => a >= 0n,
  isOdd: a => a % 2n !== 0n,
  isEven: a => a % 2n === 0n,
  toNumber: a => Number(a),
  'toInt getLowBits': a => Number(BigInt.asIntN(32, a)),
  getLowBitsUnsigned: a => Number(BigInt.asUintN(32, a)),
  getHighBits: a => Number(BigInt.asIntN(32, a >> 32n)),
  getHighBitsUnsigned: a => Number(BigInt.asUintN(32, a >> 32n)),
};

for (const [names, operation] of Object.entries(operations)) {
  /** @param {LongLike} other */
  const value = function (other) {
    const result = operation(this.toBigInt(), operation.length > 1 ? big(other) : 0n);
    return typeof result === 'bigint' ? Long.fromBigInt(result, this.unsigned) : result;
  };
  for (const name of names.split(' ')) Object.defineProperty(Long.prototype, name, { value, writable: true });
}

class Timestamp extends Long {
  /**
   * @param {number | {t: number, i: number} | Long | bigint} [t] Seconds, or the whole value.
   * @param {number} [i]
   */
  constructor(t = 0, i = 0) {
    const whole = typeof t === 'bigint' ? Long.fromBigInt(t) : t;
    const parts =
      whole instanceof Long ? [whole.low >>> 0, whole.high >>> 0] : typeof t === 'object' ? [t.i, t.t] : [i, t];
    if (!parts.every(part => part >= 0 && part < 2 ** 32))
      throw new BSONError("a Timestamp's t and i are from 0 to 2^32 - 1");
    super(Number(parts[0]), Number(parts[1]), true);
  }

  get _bsontype() {
    return 'Timestamp';
  }

  get t() {
    return this.high >>> 0;
  }

  get i() {
    return this.low >>> 0;
  }

  toJSON() {
    return { $timestamp: this.toString() };
  }

  [notation](part) {
    return `Timestamp({ t: ${part(this.t)}, i: ${part(this.i)} })`;
  }
}

module.exports = { Long, Timestamp };
