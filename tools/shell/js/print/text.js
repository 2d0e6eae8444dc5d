// Text on a terminal: its width, its colours, and keeping stored text from controlling it.
/* eslint-disable no-control-regex */

const shortEscapes = { '\b': '\\b', '\t': '\\t', '\n': '\\n', '\f': '\\f', '\r': '\\r' };
const controls = /[\x00-\x1F\x7F-\x9F]|\p{Surrogate}/gu;
const colourCodes = /\x1B\[\d+m/g;

/** @param {string} character */
function escapeCharacter(character) {
  const digits = character.charCodeAt(0).toString(16);
  return (
    shortEscapes[character] ?? (digits.length > 2 ? `\\u${digits}` : `\\x${digits.toUpperCase().padStart(2, '0')}`)
  );
}

/** @param {string} text */
const escapeControls = text => text.replace(controls, escapeCharacter);

/**
 * The same, but lines and tabs stay.
 * @param {string} text
 */
const escapeProse = text => text.replace(controls, found => ('\n\t'.includes(found) ? found : escapeCharacter(found)));

/**
 * A string literal, in the first kind of quotes that the text does not hold.
 * @param {string} text
 */
function quote(text) {
  const mark = ["'", '"', '`'].find(each => !text.includes(each) && !(each === '`' && text.includes('${'))) ?? "'";
  return mark + escapeControls(text.replaceAll('\\', '\\\\')).replaceAll(mark, `\\${mark}`) + mark;
}

const styles = {
  bold: [1, 22],
  red: [31, 39],
  green: [32, 39],
  yellow: [33, 39],
  magenta: [35, 39],
  cyan: [36, 39],
  grey: [90, 39],
};

/** @typedef {(style: keyof styles, text: string) => string} Painter */

/** @type {Painter} */
const colour = (style, text) => `\x1B[${styles[style][0]}m${text}\x1B[${styles[style][1]}m`;

/** @type {Painter} */
const noColour = (_style, text) => text;

/** @param {string} text */
const withoutColours = text => (text.includes('\x1B') ? text.replace(colourCodes, '') : text);

/** @type {Intl.Segmenter | undefined} */
let segmenter;

/**
 * What a reader takes for single characters, each with the number of columns that it fills.
 * @param {string} text
 * @returns {[string, number][]}
 */
function graphemes(text) {
  segmenter ??= new Intl.Segmenter();
  return Array.from(segmenter.segment(text), ({ segment }) => {
    if (/^[\p{Mn}\p{Me}\p{Cf}\p{Cc}]+$/u.test(segment)) return [segment, 0];
    return [segment, host.isWide(segment.codePointAt(0)) || /\p{Emoji_Presentation}|\uFE0F/u.test(segment) ? 2 : 1];
  });
}

/** @param {string} text */
function width(text) {
  const bare = withoutColours(text);
  return /^[\n -~]*$/.test(bare) ? bare.length : graphemes(bare).reduce((sum, [, columns]) => sum + columns, 0);
}

/**
 * @param {string} text
 * @param {number} columns
 * @param {boolean} [toTheRight]
 */
function pad(text, columns, toTheRight = false) {
  const spaces = ' '.repeat(Math.max(0, columns - width(text)));
  return toTheRight ? spaces + text : text + spaces;
}

/**
 * @param {string} text Without colours.
 * @param {number} columns
 */
function shorten(text, columns) {
  const start = text.slice(0, columns * 16); // Enough for any script, and a long text is not segmented whole.
  if (start === text && width(text) <= columns) return text;
  let used = 1;
  const kept = graphemes(start).filter(([, size]) => (used += size) <= columns);
  return `${kept.map(([grapheme]) => grapheme).join('')}…`;
}

module.exports = { colour, escapeControls, escapeProse, noColour, pad, quote, shorten, width, withoutColours };
