// Reports an error that no script caught, with the place in the user's code.
const { inspect, unabridged } = require('print/inspect');
const { stderr } = require('print/output');
const { escapeControls, escapeProse } = require('print/text');

/** The file name of what is typed at the prompt, where a place would say nothing. */
const PROMPT = 'prompt';

/**
 * As in ["report.js:12", "main.js:3"], from the innermost call outwards, without the shell's own frames.
 * @param {any} error
 */
function places(error) {
  const frames = String(error?.stack ?? '').split('\n');
  const stack = frames.map(frame => /^[^@]*@(.+:\d+):\d+$/.exec(frame)?.[1]);
  // A syntax error is in code that has not begun to run, so it is not on the stack.
  const all = error?.sourceURL ? [`${error.sourceURL}:${error.line}`, ...stack] : stack;
  return [...new Set(all)].filter(place => place && !place.startsWith('sheaf:') && !place.startsWith(`${PROMPT}:`));
}

/** @param {any} error */
function details(error) {
  const show = value => inspect(value, { ...unabridged, colors: stderr.colors });
  const lines = [];
  if (error.errorLabels?.length > 0) lines.push(`Labels: ${show(error.errorLabels)}`);
  if (error.errInfo) lines.push(`Additional information: ${show(error.errInfo)}`);
  if (error.writeErrors) {
    lines.push(`Result: ${inspect({ ...error.result }, { depth: 0, colors: stderr.colors })}`);
    lines.push(`Failed writes: ${inspect(error.writeErrors.map(({ index }) => index))}`);
  }
  return lines;
}

/**
 * @param {any} error
 * @param {string} fallback The place to give for what has no stack, such as a thrown string.
 */
function reportFailure(error, fallback) {
  const [place = fallback, ...callers] = places(error).slice(0, 10);
  const prefix = place === PROMPT ? '' : `${escapeControls(place)}: `;
  if (!(error instanceof Error)) return stderr.write(`${prefix}${stderr.paint('red', 'Uncaught')} ${inspect(error)}\n`);
  const name = escapeControls(error.codeName ? `${error.name}[${error.codeName}]` : String(error.name));
  const lines = [
    `${prefix}${stderr.paint('red', name)}: ${escapeProse(String(error.message))}`,
    ...details(error),
    ...callers.map(caller => `    from ${escapeControls(caller)}`),
  ];
  return stderr.write(`${lines.join('\n')}\n`);
}

module.exports = { PROMPT, reportFailure };
