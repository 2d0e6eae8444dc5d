// Tab completion. It reads variables and asks the store for names, but calls nothing that the user has typed.
const { Collection } = require('api/collection');
const { Database } = require('api/database');
const { Session } = require('api/session');
const { subjects } = require('api/show');
const { escapeControls } = require('print/text');
const { membersOf } = require('prompt/members');
const { tokenize } = require('script/scanner');

/** @typedef {import('script/scanner').Token} Token */

/** These only make a handle, so completion can call them to see what comes back. */
const handleMakers = new Set(['getCollection', 'getSiblingDB', 'getDB', 'getDatabase', 'getMongo']);

/** @type {(owner: any, method: string, text?: string) => unknown} Something of the type that the call would give. */
function resultOf(owner, method, text) {
  if (handleMakers.has(method)) return owner[method](text ?? 'unknown');
  if (owner instanceof Collection && ['find', 'aggregate', 'explain'].includes(method)) return owner[method]();
  if (method === 'startSession') return Session.prototype;
  if (['toArray', 'distinct', 'getIndexes', 'getCollectionNames'].includes(method)) return [];
  const isChained =
    typeof owner.hasNext === 'function' &&
    !/next|count|size|explain|forEach|table/i.test(method.replace('batchSize', ''));
  return isChained ? owner : undefined;
}

/**
 * The value, or one like it, of the chain of names and calls that ends at a token.
 * @type {(tokens: Token[], last: number) => any}
 */
function valueOf(tokens, last) {
  const ownerBefore = at => (tokens[at - 1]?.text === '.' ? valueOf(tokens, at - 2) : globalThis);
  const { kind, text, depth } = tokens[last] ?? {};
  if (kind === 'word') return ownerBefore(last)?.[text];
  if (text !== ')' && text !== ']') return undefined;
  const opening = tokens.findLastIndex((token, at) => at < last && token.depth === depth);
  const literal = /^["'](.*)["']$/.exec(tokens[opening + 1].text)?.[1];
  if (text === ']') return valueOf(tokens, opening - 1)?.[literal ?? tokens[opening + 1].text];
  const owner = ownerBefore(opening - 1);
  return owner && resultOf(owner, tokens[opening - 1]?.text, literal);
}

/** @param {unknown} owner */
function namesAfterDot(owner) {
  if (owner === undefined || owner === null) return [];
  if (!(owner instanceof Database || owner instanceof Collection)) return membersOf(owner);
  const [database, prefix] = owner instanceof Database ? [owner, ''] : [owner.getDB(), `${owner.getName()}.`];
  const children = database
    .getCollectionNames()
    .flatMap(name => (name.startsWith(prefix) ? [name.slice(prefix.length)] : []));
  return [...children.filter(name => /^\p{ID_Start}[\p{ID_Continue}.]*$/u.test(name)), ...membersOf(owner)];
}

/** @param {Token[]} tokens The fields of a few documents, if the statement is inside a call on a collection. */
function fieldNames(tokens) {
  const isOwner = (token, at) =>
    token.depth === 0 && tokens[at + 1]?.text === '.' && valueOf(tokens, at) instanceof Collection;
  const at = tokens.findLastIndex(isOwner);
  return at < 0 ? [] : valueOf(tokens, at).find().limit(20).maxTimeMS(500).toArray().flatMap(Object.keys);
}

/**
 * @param {string} text The statement so far.
 * @returns {[string, string[]]} What was typed of the name, and the names that can stand there.
 */
function candidates(text) {
  const { db } = globalThis;
  const [, command, subject] = /^\s*(use|show|help)\s+(\S*)$/.exec(text) ?? [];
  if (command === 'use') return [subject, db.getMongo().getDBNames()];
  if (command === 'show') return [subject, Object.keys(subjects)];
  if (command === 'help') return [subject, require('prompt/help').topics()];

  const quoted = /(?:getCollection\(|\bdb\[|\bfrom: *)["']([^"']*)$/.exec(text);
  if (quoted) return [quoted[1], db.getCollectionNames()];

  const typed = /[\p{ID_Continue}$]*$/u.exec(text.slice(-200))[0];
  const tokens = tokenize(text.slice(0, text.length - typed.length));
  if (typed.startsWith('$')) return [typed, require('prompt/operators')];
  const { text: before, depth } = tokens.at(-1) ?? {};
  if (before === '.') return [typed, namesAfterDot(valueOf(tokens, tokens.length - 2))];
  const fields =
    depth > 0 && (before === '{' || before === ',') ? fieldNames(tokens).filter(name => name.startsWith(typed)) : [];
  return [typed, fields.length > 0 ? fields : membersOf(globalThis)];
}

/**
 * @param {string} earlier The statement's earlier lines.
 * @param {string} line The current one, up to the cursor.
 * @returns {string[]} The text to insert, and then the choices.
 */
function complete(earlier, line) {
  // Where no name has begun, a tab is layout, as in pasted code.
  if (/(^|\s)$/.test(line) && !/^\s*(use|show|help)\s+$/.test(line)) return ['  '];
  const [typed, names] = candidates(earlier ? `${earlier}\n${line}` : line);
  const choices = [...new Set(names)].filter(name => name.startsWith(typed) && name === escapeControls(name)).sort();
  const [first, last] = [[...(choices[0] ?? typed)], [...(choices.at(-1) ?? typed)]];
  const difference = first.findIndex((character, at) => character !== last[at]);
  return [
    first
      .slice(0, difference < 0 ? undefined : difference)
      .join('')
      .slice(typed.length),
    ...choices,
  ];
}

module.exports = { complete };
