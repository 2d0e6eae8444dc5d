// `help`, `help TOPIC`, and the help() of databases, collections, cursors and sessions.
const { Report, stdout } = require('print/output');
const examples = require('prompt/examples');
const { membersOf } = require('prompt/members');

const overview = `Commands
  show dbs, show collections   List what there is
  use shop                     Make a database the current one, db. Its first write creates it
  it                           Show the next page of the last query
  load("report.js")            Run a script
  cls, exit                    Clear the screen; leave. Ctrl-D leaves too

Examples
  db.teas.insertOne({ name: "sencha", stock: 4, price: NumberDecimal("7.50") })
  db.teas.find({ stock: { $gt: 0 } }).sort({ price: -1 }).limit(5)
  db.teas.find().table()
  db.teas.updateOne({ name: "sencha" }, { $inc: { stock: -1 } })
  db.teas.aggregate([{ $group: { _id: null, stock: { $sum: "$stock" } } }])

Keys
  Tab completes collections, methods, fields and $operators. Up and Ctrl-R recall earlier input.
  Ctrl-C stops a query, or drops the line.

More
  help collection, help cursor, help database, help transactions, help values
  help updateOne, and so on for a method`;

const groups = {
  collection: 'Collection',
  cursor: 'Cursor',
  database: 'Database',
  db: 'Database',
  session: 'Session',
  transactions: 'Session',
  values: 'Values',
};
const entries = Object.assign({}, ...Object.values(examples));

/** @param {string} name */
const describe = name =>
  `${stdout.paint('bold', name)}: ${entries[name][0]}\n    ${stdout.paint('green', entries[name][1])}`;

/**
 * @param {string} group
 * @param {object} [owner] Its other methods are named too.
 */
function helpOn(group, owner) {
  const described = Object.keys(examples[group] ?? {});
  const others = owner ? membersOf(owner).filter(name => !described.includes(name)) : [];
  const list =
    others.length > 0
      ? [`\n${`${described.length > 0 ? 'Also' : 'Methods'}: ${others.join(', ')} `.replace(/(.{1,98}) /g, '$1\n')}`]
      : [];
  return new Report([...described.map(describe), ...list].join('\n').trim());
}

/** @param {string} [topic] */
function help(topic) {
  if (topic === undefined) return new Report(overview.replace(/^\w+$/gm, heading => stdout.paint('bold', heading)));
  const name = String(topic).split('.').at(-1);
  if (Object.hasOwn(entries, name)) return new Report(describe(name));
  const group = Object.keys(groups).find(
    each => [each, `${each}s`].includes(name.toLowerCase()) || each === `${name}s`,
  );
  return group ? helpOn(groups[group]) : `There is no help on ${name}. Type help for the topics.`;
}

module.exports = { help, helpOn, topics: () => [...Object.keys(groups), ...Object.keys(entries)] };
