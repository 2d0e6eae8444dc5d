// The body of a function of `host`, which engine.cpp calls once. It loads main.js and returns what that exports.
// The other files are modules in strict mode, each loaded on its first require('api/cursor').

/**
 * What host.cpp and engine.cpp provide. Clients and sessions are numbers, and documents are BSON.
 * @typedef {object} Host
 * @property {(target: string) => number} open
 * @property {(target: string, user: string, password: string, database: string) => number} reopen
 * @property {(uri: string, user: string, password: string, database: string) => string} withLogin
 * @property {(uri: string) => string} withoutLogin
 * @property {() => string} askForPassword
 * @property {(target: string) => string} defaultDatabase
 * @property {(target: string) => string} withoutPasswords
 * @property {(client: number) => number} startSession
 * @property {(session: number) => void} endSession
 * @property {(session: number, database: string, command: Uint8Array) => Uint8Array} run
 * @property {(session: number, level: string) => void} begin
 * @property {(session: number) => void} commit
 * @property {(session: number) => void} abort
 * @property {() => string} newObjectId
 * @property {(text: string) => Uint8Array} parseDecimal
 * @property {(bytes: Uint8Array) => string} formatDecimal
 * @property {() => Uint8Array} randomBytes16
 * @property {(text: string) => Uint8Array} encodeUtf8
 * @property {(bytes: Uint8Array) => string} decodeUtf8
 * @property {(codePoint: number) => boolean} isWide
 * @property {(path: string) => string} readScript
 * @property {(path: string) => Uint8Array} readFile
 * @property {(path: string, bytes: Uint8Array, append: boolean) => void} writeFile
 * @property {(path: string) => boolean} exists
 * @property {(path: string) => boolean} makeDirectory
 * @property {(path: string) => void} removeFile
 * @property {(path: string) => string[]} listDirectory
 * @property {() => string} workingDirectory
 * @property {(descriptor: number, text: string) => void} write
 * @property {(descriptor: number) => boolean} isTerminal
 * @property {() => number} terminalColumns Of standard output. 0 if that is no terminal.
 * @property {(milliseconds: number) => void} sleep
 * @property {() => boolean} isInterrupted
 * @property {() => string[]} environment
 * @property {() => number} processId
 * @property {() => string} version
 * @property {(status: number) => never} exit
 * @property {(source: string, fileName: string, firstLine: number) => unknown} evaluate
 * @property {(source: string) => SyntaxError | undefined} syntaxError
 * @property {(listener: (promise: Promise<unknown>, reason: unknown) => void) => void} onUnhandledRejection
 * @property {() => void} runMicrotasks
 * @property {(name: string) => string} moduleSource
 */

/** @typedef {Record<string, any>} Doc A document, or a set of options. */

/** @type {Map<string, {exports: any}>} */
const loaded = new Map();

/** @param {string} name */
function load(name) {
  if (!loaded.has(name)) {
    const source = `(function (require, module, host) {'use strict';${host.moduleSource(`${name}.js`)}\n})`;
    const module = { exports: {} };
    host.evaluate(source, `sheaf:${name}.js`, 1)(load, module, host);
    loaded.set(name, module);
  }
  return loaded.get(name).exports;
}

return load('main');
