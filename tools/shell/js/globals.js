// The names that scripts find in the global scope. Any of them may be declared again.
const { Collection } = require('api/collection');
const { Cursor, it } = require('api/cursor');
const { Database } = require('api/database');
const { Mongo } = require('api/mongo');
const { cursorFlags } = require('api/queries');
const { Session } = require('api/session');
const { show, use } = require('api/show');
const { encode } = require('bson/encode');
const { Buffer } = require('node/buffer');
const console = require('node/console');
const { performance, process } = require('node/process');
const { builtIns, requireFrom } = require('node/require');
const timers = require('node/timers');
const { inspect, inspectOnOneLine, unabridged } = require('print/inspect');
const { printed, printjson } = require('print/output');
const { load } = require('script/evaluate');
const { config, settings } = require('settings');

/** @param {() => unknown} explain Gives a help function that also works without its parentheses. */
const helpFunction = explain => Object.assign(explain, { [printed]: () => String(explain()) });

for (const type of [Collection, Cursor, Database, Mongo, Session]) {
  Object.defineProperty(type.prototype, 'help', {
    get() {
      return helpFunction(() => require('prompt/help').helpOn(type.name, this));
    },
  });
}

/** @param {string} ownTarget The shell's, which is where a connection goes if it is given no address. */
function connectors(ownTarget) {
  const targetOf = address =>
    address === undefined ? ownTarget : /^mongodb(\+srv)?:/.test(address) ? address : `mongodb://${address}`;
  const open = (_type, [address]) => new Mongo(targetOf(address));
  return {
    Mongo: new Proxy(Mongo, { construct: open, apply: (type, _self, values) => open(type, values) }),
    /** @type {(address?: string, user?: string, password?: string) => Database} At a URI, HOST:PORT/DATABASE, or a database's name alone. */
    connect(address, user, password) {
      const isName = /^[\w-]+$/.test(address ?? '');
      const target = isName ? ownTarget : targetOf(address);
      const database = new Mongo(target).getDB(isName ? address : host.defaultDatabase(target));
      if (user !== undefined) database.auth(user, password);
      return database;
    },
  };
}

const DBQuery = {
  Option: cursorFlags,
  get shellBatchSize() {
    return settings.displayBatchSize;
  },
  set shellBatchSize(size) {
    config.set('displayBatchSize', size);
  },
};

/** @type {(name: string, make: () => unknown) => void} For a global whose module most scripts never need. */
function defineLazily(name, make) {
  const set = value => Object.defineProperty(globalThis, name, { value, writable: true, configurable: true });
  Object.defineProperty(globalThis, name, { get: make, set, configurable: true });
}

/** @type {(target: string, databaseName: string) => void} */
function defineGlobals(target, databaseName) {
  Object.assign(globalThis, require('bson/constructors'), require('api/missing'), timers.globals, connectors(target), {
    db: new Mongo(target).getDB(databaseName),
    use,
    show,
    it,
    help: helpFunction(topic => require('prompt/help').help(topic)),
    print: console.log,
    printjson,
    passwordPrompt: () => host.askForPassword(),
    load,
    sleep: timers.sleep,
    quit: process.exit,
    exit: process.exit,
    cls: console.clear,
    config,
    DBQuery,
    version: () => host.version(),
    isInteractive: () => settings.interactive,
    bsonsize: document => encode(document).length,
    disableTelemetry: () => 'Sheaf has no telemetry.',
    // Those of the older shell, mongo.
    tojson: value => inspect(value, unabridged),
    tojsononeline: inspectOnOneLine,
    printjsononeline: value => console.log(inspectOnOneLine(value)),
    // Node's.
    Buffer,
    console,
    global: globalThis,
    performance,
    process,
    require: name => requireFrom(globalThis.__dirname ?? '.', name),
    ...require('node/web'),
  });
  defineLazily('EJSON', () => require('bson/ejson'));
  for (const name of ['assert', 'fs', 'os', 'path', 'util']) defineLazily(name, builtIns[name]);
}

module.exports = { defineGlobals };
