// The global EJSON: JavaScript values to and from Extended JSON.
const { Binary, UUID, binaryOf } = require('bson/binary');
const { isInt32, kindOf } = require('bson/encode');
const { Long, Timestamp } = require('bson/long');
const {
  BSONRegExp,
  BSONSymbol,
  Code,
  DBRef,
  Decimal128,
  Double,
  Int32,
  MaxKey,
  MinKey,
  ObjectId,
} = require('bson/types');
const { BSONError } = require('errors');
const { Buffer } = require('node/buffer');

/** @typedef {{relaxed?: boolean}} Options */

/** @type {(fields: Doc, change: (value: any) => unknown) => Doc} */
const mapValues = (fields, change) =>
  Object.fromEntries(Object.entries(fields).map(([name, value]) => [name, change(value)]));

/** @type {(number: number, relaxed: boolean) => unknown} */
function writeDouble(number, relaxed) {
  if (relaxed && Number.isFinite(number)) return number;
  return {
    $numberDouble: Object.is(number, -0) ? '-0.0' : Number.isInteger(number) ? number.toFixed(1) : String(number),
  };
}

/** @type {(long: Long | bigint, relaxed: boolean) => unknown} One that a number would round keeps its wrapper. */
const writeLong = (long, relaxed) =>
  relaxed && Number.isSafeInteger(Number(long)) ? Number(long) : { $numberLong: String(long) };

/** @type {(date: Date, relaxed: boolean) => unknown} */
function writeDate(date, relaxed) {
  const hasText = relaxed && date.getTime() >= 0 && date.getUTCFullYear() <= 9999;
  return { $date: hasText ? date.toISOString().replace('.000Z', 'Z') : { $numberLong: String(date.getTime()) } };
}

/** @type {Record<string, (value: any, relaxed: boolean, inner: (value: unknown) => unknown) => unknown>} By kindOf. */
const writers = {
  Array: (elements, _, inner) => elements.map(inner),
  Binary: binary => ({ $binary: { base64: binary.base64(), subType: binary.sub_type.toString(16).padStart(2, '0') } }),
  BSONRegExp: ({ pattern, options }) => ({ $regularExpression: { pattern, options } }),
  BSONSymbol: ({ value }) => ({ $symbol: value }),
  Code: ({ code }) => ({ $code: code }),
  CodeWithScope: ({ code, scope }, _, inner) => ({ $code: code, $scope: inner(scope) }),
  DBRef: (reference, _, inner) => mapValues(reference.toJSON(), inner),
  Date: writeDate,
  Decimal128: decimal => decimal.toJSON(),
  Document: (fields, _, inner) => mapValues(fields instanceof Map ? Object.fromEntries(fields) : fields, inner),
  Double: (value, relaxed) => {
    const isLong = typeof value === 'number' && Number.isInteger(value) && Math.abs(value) < 2 ** 63 && value !== 0;
    return isLong && !relaxed ? writeLong(BigInt(value), false) : writeDouble(Number(value), relaxed);
  },
  Int32: (value, relaxed) => (relaxed ? Number(value) : { $numberInt: String(value) }),
  Long: writeLong,
  MaxKey: () => ({ $maxKey: 1 }),
  MinKey: () => ({ $minKey: 1 }),
  ObjectId: id => ({ $oid: id.hex }),
  RegExp: (pattern, _, inner) => inner(BSONRegExp.fromRegExp(pattern)),
  Timestamp: ({ t, i }) => ({ $timestamp: { t, i } }),
  Uint8Array: (bytes, _, inner) => inner(new Binary(bytes)),
  bigint: writeLong,
};

/**
 * @param {unknown} whole
 * @param {Options} [options]
 */
function toPlain(whole, { relaxed = true } = {}) {
  const ancestors = new Set();
  const inner = value => {
    if (value === null || value === undefined) return null;
    const write = writers[kindOf(value)];
    if (!write) return value;
    if (ancestors.has(value)) throw new BSONError('a value that holds itself has no JSON');
    ancestors.add(value);
    const plain = write(value, relaxed, inner);
    ancestors.delete(value);
    return plain;
  };
  return inner(whole);
}

/** @type {(long: Long, relaxed: boolean) => unknown} */
const readLong = (long, relaxed) => (relaxed && Number.isSafeInteger(long.toNumber()) ? long.toNumber() : long);

/** @type {(base64: string, subtype: string) => Binary} */
const readBinary = (base64, subtype) => binaryOf(Buffer.from(base64, 'base64'), parseInt(subtype, 16));

/** @type {Record<string, (content: any, relaxed: boolean, wrapper: Doc) => unknown>} By a wrapper's key. */
const readers = {
  $binary: (content, _, { $type }) =>
    typeof content === 'string' ? readBinary(content, $type) : readBinary(content.base64, content.subType),
  $code: (code, relaxed, { $scope }) => new Code(code, $scope && fromPlain($scope, relaxed)),
  $date: time => new Date(typeof time === 'object' ? Number(time.$numberLong) : time),
  $dbPointer: (pointer, relaxed) => fromPlain(pointer, relaxed),
  $maxKey: () => new MaxKey(),
  $minKey: () => new MinKey(),
  $numberDecimal: text => new Decimal128(text),
  $numberDouble: (text, relaxed) => (relaxed ? Number(text) : new Double(text)),
  $numberInt: (text, relaxed) => (relaxed ? parseInt(text, 10) : new Int32(text)),
  $numberLong: (text, relaxed) => readLong(Long.fromString(text), relaxed),
  $oid: hex => new ObjectId(hex),
  $regex: (pattern, relaxed, wrapper) =>
    typeof pattern === 'string'
      ? new BSONRegExp(pattern, wrapper.$options)
      : mapValues(wrapper, each => fromPlain(each, relaxed)),
  $regularExpression: ({ pattern, options }) => new BSONRegExp(pattern, options),
  $symbol: text => new BSONSymbol(text),
  $timestamp: parts => new Timestamp(parts),
  $undefined: () => null,
  $uuid: text => new UUID(text),
};

/** @type {(value: any, relaxed: boolean) => unknown} */
function fromPlain(value, relaxed) {
  if (typeof value === 'number' && !relaxed) {
    if (isInt32(value)) return new Int32(value);
    return Number.isInteger(value) && value !== 0 && Math.abs(value) < 2 ** 63
      ? Long.fromNumber(value)
      : new Double(value);
  }
  if (value === null || typeof value !== 'object') return value;
  if (Array.isArray(value)) return value.map(element => fromPlain(element, relaxed));
  const key = Object.keys(value).find(name => Object.hasOwn(readers, name) && value[name] !== null);
  return key
    ? readers[key](value[key], relaxed, value)
    : DBRef.recognise(mapValues(value, each => fromPlain(each, relaxed)));
}

/**
 * As JSON.stringify. The options may also come in place of the replacer or the spacing.
 * @param {unknown} value
 * @param {any} [replacer]
 * @param {any} [space]
 * @param {Options} [options]
 */
function stringify(value, replacer, space, options) {
  const isOptions = given => given !== null && typeof given === 'object' && !Array.isArray(given);
  return JSON.stringify(toPlain(value, [replacer, space, options].find(isOptions)), replacer, space);
}

/** @type {(text: string, options?: Options) => any} */
const parse = (text, { relaxed = true } = {}) => fromPlain(JSON.parse(text), relaxed);

/** @type {(value: unknown, options?: Options) => any} */
const serialize = (value, options) => JSON.parse(stringify(value, null, 0, options));

/** @type {(plain: unknown, options?: Options) => any} */
const deserialize = (plain, options) => parse(JSON.stringify(plain), options);

module.exports = { parse, stringify, serialize, deserialize };
