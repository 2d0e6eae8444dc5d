// The base of databases and collections, on which any unknown property is a collection: db.birds.rare.
const { notation } = require('print/inspect');
const { asData } = require('print/output');
const { escapeControls } = require('print/text');

/** A subclass has toString() and _child(name). Its members for the shell's own use begin with an underscore. */
class Namespace {
  [notation]() {
    return escapeControls(this.toString());
  }

  [asData]() {
    return this.toString();
  }
}

// At the end of the prototype chain, so that a method's lookup never meets it, and private fields still work.
const lastResort = new Proxy(
  {},
  {
    get(base, name, receiver) {
      const isCollection = typeof name === 'string' && !(name in base) && !/^_|^$|[$\0]/.test(name);
      return isCollection ? receiver._child(name) : Reflect.get(base, name, receiver);
    },
  },
);
Object.setPrototypeOf(Namespace.prototype, lastResort);

module.exports = { Namespace };
