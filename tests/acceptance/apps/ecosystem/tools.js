// Backup and transfer with MongoDB's own command-line tools.
const assert = require('node:assert/strict');
const { execFile } = require('node:child_process');
const fs = require('node:fs/promises');
const os = require('node:os');
const path = require('node:path');
const { promisify } = require('node:util');
const { Binary, Decimal128, Double, Long, MaxKey, MinKey, MongoClient, ObjectId, Timestamp, UUID } = require('mongodb');
const { range } = require('../kit');

const run = (program, args) => promisify(execFile)(program, args, { timeout: 50_000 });

async function withTools(uri, body) {
  const folder = await fs.mkdtemp(path.join(os.tmpdir(), 'sheaf-apps-'));
  try {
    await body((name, ...args) => run(name, [`--uri=${uri}`, ...args]), path.join(folder, 'data'));
  } finally {
    await fs.rm(folder, { recursive: true });
  }
}

const sample = n => ({
  _id: n,
  text: `línea "${n}"\n行`,
  numbers: [new Double(n), Long.fromNumber(n), new Decimal128(`${n}.10`), n + 0.1],
  ids: { object: new ObjectId(), uuid: new UUID(), bytes: new Binary(Buffer.from([0, n % 256])) },
  times: { date: new Date(n * 1e9), stamp: new Timestamp({ t: n + 1, i: 1 }) },
  others: [null, n % 2 === 0, /^a.c/i, new MinKey(), new MaxKey(), [], {}],
});

const bytesOf = async collection => (await collection.find({}, { raw: true }).sort('_id').toArray()).map(raw => raw.toString('hex'));

async function makeEveryKind(db) {
  const tuning = { wiredTiger: { configString: 'block_compressor=zstd' } };
  const collections = {
    plain: {},
    tuned: { storageEngine: tuning, indexOptionDefaults: { storageEngine: tuning } },
    capped: { capped: true, size: 65536, max: 30 },
    checked: { validator: { n: { $gte: 0 } }, validationLevel: 'moderate', validationAction: 'warn' },
    collated: { collation: { locale: 'de', strength: 2 } },
    imaged: { changeStreamPreAndPostImages: { enabled: true } },
    clustered: { clusteredIndex: { key: { _id: 1 }, unique: true }, expireAfterSeconds: 3600 },
    series: { timeseries: { timeField: 'at', metaField: 'source', granularity: 'minutes' } },
  };
  const documents = range(50).map(n => ({ _id: n, n, at: new Date(4e12 + n * 1e5), source: n % 3, text: `tea ${n}`, place: [n, n] }));
  for (const [name, options] of Object.entries(collections)) await (await db.createCollection(name, options)).insertMany(documents);
  await db.createCollection('view', { viewOn: 'plain', pipeline: [{ $match: { source: 1 } }] });
  await db.collection('series').createIndex({ n: 1, at: -1 });
  await db.collection('plain').createIndexes([
    { key: { n: 1 }, unique: true, sparse: true, storageEngine: tuning },
    { key: { source: 1, n: -1 }, partialFilterExpression: { n: { $gt: 5 } }, hidden: true },
    { key: { at: 1 }, expireAfterSeconds: 60 },
    { key: { text: 1 }, collation: { locale: 'fr' } },
    { key: { text: 'hashed' } },
    { key: { '$**': 1 }, wildcardProjection: { text: 0 } },
    { key: { text: 'text' }, weights: { text: 3 }, default_language: 'german' },
    { key: { place: '2dsphere' } },
    { key: { place: '2d' }, bits: 20 },
  ]);
}

// A series does not keep the order of its fields, so its documents are compared as objects.
async function describe(db) {
  const described = {};
  for (const { name, type, options } of await db.listCollections({ name: { $not: /^system\./ } }).toArray()) {
    const indexes = type === 'view' ? [] : await db.collection(name).indexes();
    const documents = await db.collection(name).find().sort('_id').toArray();
    described[name] = { type, options, documents, indexes: Object.fromEntries(indexes.map(index => [index.name, index])) };
  }
  return described;
}

module.exports = {
  'mongodump and mongorestore keep documents, indexes and validators': ({ uri, db }) => withTools(uri, async (tool, file) => {
    const samples = await db.createCollection('samples', { validator: { text: { $type: 'string' } } });
    await samples.insertMany(range(1500).map(sample));
    await samples.createIndexes([{ key: { text: 1 }, unique: true }, { key: { 'times.date': -1, _id: 1 }, name: 'recent' }]);
    await db.createCollection('empty');
    const state = async () => ({
      collections: Object.fromEntries((await db.listCollections().toArray()).map(({ name, options }) => [name, options])),
      indexes: Object.fromEntries((await samples.indexes()).map(index => [index.name, index])),
      documents: await bytesOf(samples),
    });
    const before = await state();
    await tool('mongodump', `--db=${db.databaseName}`, `--archive=${file}`, '--gzip');
    await db.dropDatabase();
    await tool('mongorestore', `--archive=${file}`, '--gzip', '--stopOnError');
    assert.deepEqual(await state(), before);
    await assert.rejects(samples.insertOne({ text: sample(0).text }), { code: 11000 });
    await assert.rejects(samples.insertOne({ text: 5 }), { code: 121 });
  }),

  // DUMP_SOURCE may be the URI of another server, such as MongoDB.
  'a dump with every kind of collection and index restores whole': ({ uri, db }) => withTools(uri, async (tool, file) => {
    const sourceUri = process.env.DUMP_SOURCE ?? uri;
    const client = new MongoClient(sourceUri);
    try {
      const source = client.db(db.databaseName);
      await source.dropDatabase();
      await makeEveryKind(source);
      const before = await describe(source);
      await run('mongodump', [`--uri=${sourceUri}`, `--db=${db.databaseName}`, `--archive=${file}`]);
      await source.dropDatabase();
      await tool('mongorestore', `--archive=${file}`, '--stopOnError');
      assert.deepEqual(await describe(db), before);
      if (!process.env.SHEAF_SHELL) return;

      // The shell reads what mongodump writes, and writes what mongorestore reads.
      await tool('mongodump', `--db=${db.databaseName}`, `--out=${file}-folder`, '--gzip');
      await tool('mongodump', `--db=${db.databaseName}`, `--archive=${file}.gz`, '--gzip');
      for (const dump of [file, `${file}.gz`, `${file}-folder`]) {
        await db.dropDatabase();
        await run(process.env.SHEAF_SHELL, ['import', uri, dump]);
        assert.deepEqual(await describe(db), before);
      }
      await run(process.env.SHEAF_SHELL, ['dump', uri, `${file}-own`, `--db=${db.databaseName}`]);
      await db.dropDatabase();
      await run('mongorestore', [`--uri=${sourceUri}`, '--stopOnError', `${file}-own`]);
      assert.deepEqual(await describe(source), before);
      await source.dropDatabase();
    } finally {
      await client.close();
    }
  }),

  'mongostat and mongotop show the work': ({ uri, db }) => withTools(uri, async tool => {
    const outputs = Promise.all([tool('mongostat', '--json', '--rowcount=1'), tool('mongotop', '--json', '--rowcount=1')]);
    let hasEnded = false;
    outputs.catch(() => {}).then(() => (hasEnded = true));
    while (!hasEnded) await db.collection('busy').insertOne({});
    const [stat, top] = (await outputs).map(({ stdout }) => JSON.parse(stdout));
    assert(Number(Object.values(stat)[0].insert) > 0);
    assert(top.totals[`${db.databaseName}.busy`].write.count > 0);
  }),

  'mongoexport and mongoimport keep every type, and merge CSV': ({ uri, db }) => withTools(uri, async (tool, file) => {
    const [samples, copy] = [db.collection('samples'), db.collection('copy')];
    const where = name => [`--db=${db.databaseName}`, `--collection=${name}`];
    await samples.insertMany(range(300).map(sample));
    await tool('mongoexport', ...where('samples'), '--jsonFormat=canonical', `--out=${file}`);
    await tool('mongoimport', ...where('copy'), '--drop', `--file=${file}`);
    assert.deepEqual(await bytesOf(copy), await bytesOf(samples));

    await fs.writeFile(file, '_id,text\n299,changed\n300,added\n');
    await tool('mongoimport', ...where('copy'), '--type=csv', '--headerline', '--mode=merge', `--file=${file}`);
    const query = ['--query={"_id": {"$gte": 299}}', '--sort={"_id": -1}'];
    const { stdout } = await tool('mongoexport', ...where('copy'), '--type=csv', '--fields=_id,text,numbers.2', ...query);
    assert.equal(stdout, '_id,text,numbers.2\n300,added,\n299,changed,299.10\n');
  }),
};
