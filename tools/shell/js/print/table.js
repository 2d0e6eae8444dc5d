// Rows and columns in a frame, aligned by the width that text has on a terminal.
const { Decimal128, Double, Int32, ObjectId } = require('bson/types');
const { Long } = require('bson/long');
const { inspectOnOneLine } = require('print/inspect');
const { escapeControls, pad, shorten, width } = require('print/text');

/**
 * @param {string[]} header
 * @param {string[][]} rows
 * @param {boolean[]} [toTheRight] For each column.
 */
function frame(header, rows, toTheRight = []) {
  const widths = header.map((name, at) => rows.reduce((most, row) => Math.max(most, width(row[at])), width(name)));
  const rule = (left, middle, right) => left + widths.map(size => '─'.repeat(size + 2)).join(middle) + right;
  const line = cells => `│ ${cells.map((cell, at) => pad(cell, widths[at], toTheRight[at])).join(' │ ')} │`;
  return [rule('┌', '┬', '┐'), line(header), rule('├', '┼', '┤'), ...rows.map(line), rule('└', '┴', '┘')].join('\n');
}

/** @param {unknown} value */
const isNumber = value =>
  typeof value === 'number' || [Long, Decimal128, Int32, Double].some(type => value instanceof type);

/** @param {any} value */
function cellText(value) {
  if (value === undefined) return '';
  if (typeof value === 'string') return escapeControls(value);
  if (value instanceof Date && !Number.isNaN(value.getTime())) return value.toISOString();
  return isNumber(value) || value instanceof ObjectId ? String(value) : inspectOnOneLine(value);
}

/**
 * @param {Doc} document
 * @param {string} path
 */
function valueAt(document, path) {
  const field = (owner, name) => (owner != null && Object.hasOwn(owner, name) ? owner[name] : undefined);
  return Object.hasOwn(document, path) ? document[path] : path.split('.').reduce(field, document);
}

/**
 * The widths of the columns that fit into a terminal. The widest give way first, and then the last are left out.
 * @param {number[]} wanted
 * @param {number} room
 */
function fit(wanted, room) {
  const [narrowest, border] = [8, 3];
  const total = (widths, most) => widths.reduce((sum, size) => sum + Math.min(size, most) + border, 1);
  let shown = 1;
  while (shown < wanted.length && total(wanted.slice(0, shown + 1), narrowest) <= room) shown++;
  const kept = wanted.slice(0, shown);
  let most = Math.max(narrowest, ...kept);
  while (most > 1 && total(kept, most) > room) most--;
  return kept.map(size => Math.min(size, most));
}

/**
 * @param {unknown[]} items
 * @param {string[]} paths The columns. With none, every field that occurs is one.
 * @param {import('print/text').Painter} paint
 */
function documentTable(items, paths, paint) {
  const documents = items.map(item =>
    item !== null && typeof item === 'object' && !item._bsontype ? item : { value: item },
  );
  const columns = paths.length > 0 ? paths : [...new Set(documents.flatMap(Object.keys))];
  const values = documents.map(document => columns.map(path => valueAt(document, path)));
  const header = columns.map(escapeControls);
  const rows = values.map(row => row.map(value => shorten(cellText(value), 60)));
  const wanted = header.map((name, at) => rows.reduce((most, row) => Math.max(most, width(row[at])), width(name)));
  const widths = fit(wanted, host.terminalColumns() || Infinity);
  const cut = cells => widths.map((size, at) => shorten(cells[at], size));
  const table = frame(
    cut(header).map(name => paint('bold', name)),
    rows.map(cut),
    columns.map((_, at) => values.every(row => row[at] == null || isNumber(row[at]))),
  );
  const hidden = header.slice(widths.length);
  return hidden.length === 0 ? table : `${table}\n${shorten(`No room for: ${hidden.join(', ')}`, host.terminalColumns())}`;
}

module.exports = { documentTable, frame };
