// Where the entries of an object or array go: on one line, in columns, or one to a line. The rules are those of Node's
// util.inspect, because scripts' output is compared with mongosh's.
const { pad, width, withoutColours } = require('print/text');

/**
 * @typedef {object} Space
 * @property {number} indent
 * @property {number} breakLength
 * @property {number} compact How many of the innermost levels may share a line.
 */

/**
 * Rows of short entries that make a roughly square block, or the same array if they are too long or too uneven.
 * @param {string[]} entries
 * @param {Space} space
 * @param {{numeric: boolean, hasRemark: boolean}} kind A remark is a last entry such as "... 5 more items".
 */
function inColumns(entries, { indent, breakLength, compact }, { numeric, hasRemark }) {
  const cells = hasRemark ? entries.slice(0, -1) : entries;
  const widths = cells.map(width);
  const widest = widths.reduce((most, each) => Math.max(most, each)) + 2;
  const total = widths.reduce((sum, each) => sum + each + 2, 0);
  if (widest * 3 + indent >= breakLength || (total / widest <= 5 && widest > 8)) return entries;

  const typical = Math.max(widest - 3 - Math.sqrt(widest - total / entries.length), 1);
  const square = Math.round(Math.sqrt(2.5 * typical * cells.length) / typical);
  const columns = Math.min(square, Math.floor((breakLength - indent) / widest), compact * 4, 15);
  if (columns <= 1) return entries;

  const columnWidths = Array(columns).fill(0);
  widths.forEach((each, at) => (columnWidths[at % columns] = Math.max(columnWidths[at % columns], each)));
  const rows = [];
  for (let start = 0; start < cells.length; start += columns) {
    const row = cells.slice(start, start + columns).map((cell, column, { length }) => {
      if (column < length - 1) return pad(`${cell}, `, columnWidths[column] + 2, numeric);
      return numeric ? pad(cell, columnWidths[column], true) : cell;
    });
    rows.push(row.join(''));
  }
  return hasRemark ? [...rows, entries.at(-1)] : rows;
}

/**
 * @param {string} opening As in "Map(2) {".
 * @param {string[]} entries
 * @param {string} closing
 * @param {Space} space
 * @param {boolean} mayShareALine
 */
function enclose(opening, entries, closing, { indent, breakLength }, mayShareALine) {
  if (mayShareALine) {
    const framing = 2 * entries.length + indent + withoutColours(opening).length + 10;
    const length = entries.reduce((sum, entry) => sum + withoutColours(entry).length, framing);
    const line = length <= breakLength && `${opening} ${entries.join(', ')} ${closing}`;
    if (line && !line.includes('\n')) return line;
  }
  const newLine = `\n${' '.repeat(indent)}`;
  return `${opening}${newLine}  ${entries.join(`,${newLine}  `)}${newLine}${closing}`;
}

module.exports = { enclose, inColumns };
