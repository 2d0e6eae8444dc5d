// mongodb-memory-server, with sheafd in place of the mongod that it would download: memory-server.js SHEAFD
Object.assign(process.env, { MONGOMS_SYSTEM_BINARY: process.argv[2], MONGOMS_RUNTIME_DOWNLOAD: 'false' });

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { MongoClient } = require('mongodb');
const { MongoMemoryReplSet, MongoMemoryServer } = require('mongodb-memory-server-core');
const { transaction } = require('./kit');

const auth = { enable: true, customRootName: 'ada', customRootPwd: 'pencil' };
const login = { auth: { username: 'ada', password: 'pencil' } };

// Returns how many documents there are once a transaction has added one.
async function addOne(server, options) {
  const client = new MongoClient(server.getUri(), { ...options, serverSelectionTimeoutMS: 5000 });
  try {
    const collection = client.db('test').collection('c');
    await transaction(client, session => collection.insertOne({}, { session }));
    return await collection.countDocuments();
  } finally {
    await client.close();
  }
}

for (const [name, create, options] of [
  ['a server', () => MongoMemoryServer.create()],
  ['a server with logins', () => MongoMemoryServer.create({ auth }), login],
  ['a set of one', () => MongoMemoryReplSet.create({ replSet: { count: 1 } })],
  ['a set of one with logins', () => MongoMemoryReplSet.create({ replSet: { count: 1, auth } }), login],
]) {
  test(`${name} starts, stops and starts again`, async t => {
    const server = await create();
    t.after(() => server.stop());
    assert.equal(await addOne(server, options), 1);
    if (options) await assert.rejects(addOne(server), { code: 13 });
    await server.stop({ doCleanup: false });
    await server.start();
    assert.equal(await addOne(server, options), 2);
  });
}

test('a set of three is refused', async t => {
  const set = new MongoMemoryReplSet({ replSet: { count: 3 } });
  t.after(() => set.stop());
  await assert.rejects(set.start(), /one member/);
});
