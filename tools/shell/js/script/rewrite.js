// From what users write to plain JavaScript, with every line where it was.
const { tokenize } = require('script/scanner');

/** @typedef {import('script/scanner').Token} Token */

/** The global under which the rewritten code finds the commands, whatever the script has made of those names. */
const COMMANDS = '__sheafCommands';

/** @param {string} text As in `use shop`. */
function commandCall(text) {
  const [, name, subject] = /^(\w+)\s+["']?(.*?)["']?$/s.exec(text);
  return `${COMMANDS}.${name}(${JSON.stringify(subject)});`;
}

/**
 * The call that a typed word such as `it` or `help find` stands for, if that is all of the source.
 * @param {string} source
 */
function wordCommand(source) {
  const [, word, topic] =
    /^\.?(exit|quit|it|cls|use|show|help)(?:(?<=help)\s+([\w$.]+))?\s*;?$/.exec(source.trim()) ?? [];
  return word && `${COMMANDS}.${word}(${JSON.stringify(topic) ?? ''})`;
}

/** @type {(token?: Token) => boolean} */
const beginsABinding = token =>
  token !== undefined && (token.kind === 'word' || token.text === '[' || token.text === '{');

/**
 * `use` and `show` become calls. Declarations at the top level become `var`, as in mongosh, so that a name can be
 * declared again, and `const db = db.getSiblingDB("shop")` works.
 * @param {string} source
 * @param {boolean} [intoAssignments] For code that will run inside a function, and whose names must outlive that.
 */
function rewrite(source, intoAssignments = false) {
  const tokens = tokenize(source);
  let classEnd; // The closing brace of a class declaration, which as an assignment needs a semicolon.

  /** @type {(token: Token, at: number) => string | undefined} */
  const replacement = ({ kind, text, depth }, at) => {
    if (kind === 'command') return commandCall(text);
    if (depth > 0) return undefined;
    if (at === classEnd) return '};';
    const [before, next, afterNext] = [tokens[at - 1], tokens[at + 1], tokens[at + 2]];
    if (kind !== 'word' || before?.text === '.' || !beginsABinding(next)) return undefined;
    if (['const', 'let', 'var'].includes(text)) {
      return intoAssignments && (next.kind === 'mark' || afterNext?.text === '=') ? '0,' : 'var';
    }
    const beginsStatement =
      before?.kind !== 'mark' ? !['new', 'extends'].includes(before?.text) : ';})]'.includes(before.text);
    if (text !== 'class' || !beginsStatement || next.kind !== 'word') return undefined;
    for (classEnd = at; classEnd < tokens.length && (tokens[classEnd].text !== '}' || tokens[classEnd].depth > 0);)
      classEnd++;
    return `var ${next.text} = class`;
  };

  const parts = [];
  let copied = 0;
  tokens.forEach((token, at) => {
    const text = replacement(token, at);
    if (text === undefined) return;
    parts.push(source.slice(copied, token.start), text);
    copied = token.start + token.text.length;
  });
  return parts.join('') + source.slice(copied);
}

module.exports = { COMMANDS, rewrite, wordCommand };
