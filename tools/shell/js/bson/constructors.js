// The BSON constructors as scripts see them: with or without `new`, and under their older names.
const { Binary, UUID } = require('bson/binary');
const { Long, Timestamp } = require('bson/long');
const types = require('bson/types');
const { MongoshInvalidInputError } = require('errors');
const { warn } = require('print/output');

/** @param {Function} type */
const callable = type => new Proxy(type, { apply: (_type, _self, values) => new type(...values) });

const isoPattern =
  /^(\d{4})-?(\d\d)-?(\d\d)(?:[T ](\d\d)(?::?(\d\d)(?::?(\d\d(?:\.\d+)?))?)?(Z|[+-]\d\d(?::?\d\d)?)?)?$/;

/** @param {string | number | Date} [source] Unlike for `new Date`, a time without a zone is in UTC. */
function ISODate(source) {
  if (typeof source !== 'string') return source === undefined ? new Date() : new Date(source);
  const [, year, month, day, hour = '00', minute = '00', second = '00', zone = 'Z'] = isoPattern.exec(source) ?? [];
  const offset = zone === 'Z' ? zone : `${zone.slice(0, 3)}:${zone.length > 3 ? zone.slice(-2) : '00'}`;
  const date = new Date(year ? `${year}-${month}-${day}T${hour}:${minute}:${second}${offset}` : NaN);
  if (Number.isNaN(date.getTime()))
    throw new MongoshInvalidInputError(`"${source}" is not a date such as "2031-03-09T08:00Z"`);
  return date;
}

/** @param {string | number | bigint | Long} [value] */
function NumberLong(value = '0') {
  if (typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER) {
    warn('a number beyond 2^53 is rounded before NumberLong sees it: pass a string');
  }
  return value instanceof Long || typeof value !== 'object' ? Long.fromValue(value) : Long.fromString(String(value));
}

/** @param {string | number} [value] */
function NumberInt(value = 0) {
  return new types.Int32(typeof value === 'string' ? parseInt(value, 10) : value);
}

/** @param {string | number} [value] */
function NumberDecimal(value = '0') {
  return new types.Decimal128(String(value));
}

/**
 * @param {number} subtype
 * @param {string} base64
 */
function BinData(subtype, base64) {
  return Binary.createFromBase64(base64, subtype);
}

/**
 * @param {number} subtype
 * @param {string} hex
 */
function HexData(subtype, hex) {
  return Binary.createFromHexString(hex, subtype);
}

/** @param {string} hex */
function MD5(hex) {
  return Binary.createFromHexString(hex, Binary.SUBTYPE_MD5);
}

const classes = Object.entries({ ...types, Binary, Long, Timestamp, UUID }).map(([name, type]) => [
  name,
  callable(type),
]);

module.exports = {
  ...Object.fromEntries(classes),
  BinData,
  HexData,
  ISODate,
  MD5,
  NumberDecimal,
  NumberInt,
  NumberLong,
};
