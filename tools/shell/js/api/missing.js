// The parts of mongosh that this shell lacks. Each throws an error that names it. Without these rows, one on a database
// or a collection would be taken for a collection's name.
const { Collection } = require('api/collection');
const { Database } = require('api/database');
const { Mongo } = require('api/mongo');
const { replicaSet } = require('api/replica_set');
const { Session } = require('api/session');
const { missing } = require('errors');

const ONE_MACHINE = 'Sheaf has no replication or sharding';
const AS_COMMAND = 'if the server has the command, use db.runCommand()';

/** @type {[Function, string, string][]} A class, the names of its methods, and advice. */
const methods = [
  [Mongo, 'bulkWrite', "use a collection's bulkWrite"],
  [Mongo, 'getClientEncryption getKeyVault', 'there is no field-level encryption'],
  [Database, 'getLogComponents setLogLevel rotateCertificates commandHelp', AS_COMMAND],
  [Database, 'getReplicationInfo printReplicationInfo printSecondaryReplicationInfo printShardingStatus', ONE_MACHINE],
  [Database, 'copyDatabase cloneDatabase cloneCollection', 'use $out, or sheaf export and sheaf import'],
  [Database, 'eval getLastError getLastErrorObj', 'MongoDB has removed it too'],
  [Collection, 'mapReduce group', 'use aggregate'],
  [Collection, 'copyTo', 'use aggregate with $out'],
  [Collection, 'reIndex getPlanCache', AS_COMMAND],
  [Collection, 'getShardDistribution getShardVersion analyzeShardKey', ONE_MACHINE],
  [
    Collection,
    'createSearchIndex createSearchIndexes getSearchIndexes updateSearchIndex dropSearchIndex',
    'there is no search',
  ],
  [
    Session,
    'getClusterTime advanceClusterTime getOperationTime advanceOperationTime',
    'every read sees the writes before it',
  ],
];

for (const [type, names, advice] of methods) {
  for (const name of names.split(' ')) {
    const value = Object.assign(missing(`${type.name}.${name}`, advice), { isMissing: true });
    Object.defineProperty(type.prototype, name, { value, writable: true });
  }
}

/** @type {(helper: string, present?: Doc) => Doc} A helper object that lacks every method but those `present`. */
const missingHelper = (helper, present = {}) =>
  new Proxy(present, {
    get: (_, name) => present[name] ?? (typeof name === 'string' ? missing(`${helper}.${name}`, ONE_MACHINE) : undefined),
  });

module.exports = {
  rs: missingHelper('rs', replicaSet),
  sh: missingHelper('sh'),
  edit: missing('edit', 'write a file, and load() it'),
  snippet: missing('snippet', 'load() a file'),
};
