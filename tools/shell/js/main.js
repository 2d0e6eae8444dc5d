// What shell.cpp calls. A function that runs the user's code reports its errors, and says whether all went well.
const { it } = require('api/cursor');
const { Database } = require('api/database');
const { abortUnfinishedWork } = require('api/session');
const { show, use } = require('api/show');
const { defineGlobals } = require('globals');
const console = require('node/console');
const { process } = require('node/process');
const timers = require('node/timers');
const { PROMPT, reportFailure } = require('print/failure');
const { Report, printResult, stderr, stdout } = require('print/output');
const { escapeControls } = require('print/text');
const { evaluate, load } = require('script/evaluate');
const { COMMANDS } = require('script/rewrite');
const { Statement } = require('script/statement');
const { settings } = require('settings');

let statement = new Statement(1);
/** @type {unknown[]} The reasons of rejected promises that nothing has handled. */
const rejections = [];
let target = '';

/** What the words at the start of a line do. A file prints only what it asks to, and `show` is such a request. */
const commands = {
  use: name => new Report(escapeControls(use(name))),
  show: subject => printResult(show(subject)),
  it,
  help: topic => require('prompt/help').help(topic),
  cls: console.clear,
  exit: process.exit,
  quit: process.exit,
};

/**
 * @param {string} place For an error that does not know its own.
 * @param {() => void} action
 */
function attempt(place, action) {
  try {
    action();
    host.runMicrotasks();
    if (rejections.length > 0) throw rejections.splice(0)[0];
    return true;
  } catch (error) {
    if (!host.isInterrupted()) reportFailure(error, place);
    return false;
  }
}

function takeStatement() {
  const taken = statement;
  statement = new Statement(taken.firstLine + taken.lineCount);
  return taken;
}

function runStatement() {
  const { text, firstLine } = takeStatement();
  const name = settings.interactive ? PROMPT : 'stdin';
  return attempt(settings.interactive ? name : `${name}:${firstLine}`, () => {
    printResult(evaluate(text, { name, line: firstLine, isTyped: true }));
    timers.sleep(0);
  });
}

module.exports = {
  /** @type {(target: string, database: string, json: string, commandLine: string[]) => void} */
  start(opened, database, json, commandLine) {
    target = opened;
    settings.json = json;
    process.argv.push(...commandLine);
    defineGlobals(target, database || host.defaultDatabase(target));
    Object.defineProperty(globalThis, COMMANDS, { value: commands });
    host.onUnhandledRejection((_promise, reason) => rejections.push(reason));
  },

  /** @type {(evaluations: string[], files: string[]) => boolean} It stops at the first error. */
  runScripts(evaluations, files) {
    const runEvaluation = (source, at) =>
      attempt('--eval', () => {
        const value = evaluate(source, { name: '--eval', isTyped: true });
        if (at === evaluations.length - 1) printResult(value);
      });
    return evaluations.every(runEvaluation) && files.every(file => attempt(file, () => load(file)));
  },

  /** @type {(line: string, ahead: string) => boolean} Says whether the statement is complete. */
  addLine: (line, ahead) => statement.add(line, ahead),
  statement: () => statement.text.trim(),
  discardStatement: () => void takeStatement(),
  runStatement,
  endInput: () => statement.lineCount === 0 || runStatement(),

  /** @param {boolean} quiet */
  greet(quiet) {
    settings.interactive = true;
    if (!quiet)
      stdout.print([
        `Sheaf ${host.version()} on ${host.withoutPasswords(target)}. Type help for examples, and exit to leave.`,
      ]);
  },

  prompt() {
    const name = globalThis.db instanceof Database ? escapeControls(globalThis.db.getName()) : '';
    return statement.lineCount > 0 ? '... ' : `${name}> `;
  },

  /** @param {string} line */
  complete: line => require('prompt/complete').complete(statement.text, line),
  /** @param {string} text */
  mayHoldSecret: text => require('prompt/secrets').mayHoldSecret(text),

  interrupted() {
    abortUnfinishedWork();
    timers.cancelAll();
    rejections.length = 0;
    stderr.write('\nStopped by Ctrl-C. What it had written outside a transaction stays written.\n');
  },

  /** @param {boolean} succeeded Returns the exit status. */
  finish: succeeded =>
    succeeded && (settings.interactive || attempt('timer', timers.runTimeouts)) ? Number(process.exitCode ?? 0) : 1,
};
