// The data layer of MongoDB Compass. It has no telemetry of its own, and connects only to the URI that it is given.
const assert = require('node:assert/strict');
const { connect } = require('mongodb-data-service');
const { range } = require('../kit');

async function withCompass({ uri, db }, body) {
  await db.collection('teas').insertMany(range(500).map(n => ({ _id: n, price: n % 50, kind: `kind ${n % 5}` })));
  await db.collection('teas').createIndex({ price: 1 });
  await db.createCollection('cheap', { viewOn: 'teas', pipeline: [{ $match: { price: 0 } }] });
  const service = await connect({ connectionOptions: { connectionString: uri } });
  try {
    await body(service, db.databaseName, `${db.databaseName}.teas`);
  } finally {
    await service.disconnect();
  }
}

module.exports = {
  'it browses a store': context => withCompass(context, async (service, database, teas) => {
    assert.equal((await service.instance()).build.version.split('.')[0], '8');
    assert((await service.listDatabases()).some(({ name }) => name === database));
    const types = Object.fromEntries((await service.listCollections(database)).map(({ name, type }) => [name, type]));
    assert.deepEqual(types, { 'system.views': 'collection', cheap: 'view', teas: 'collection' });
    await service.collectionStats(database, 'system.views');
    assert.equal((await service.collectionStats(database, 'teas')).document_count, 500);
    assert((await service.databaseStats(database)).data_size > 0);
    assert.equal(await service.count(`${database}.cheap`, {}), 10);
    assert.equal((await service.sample(teas, { size: 7 })).length, 7);
    await service.findOneAndUpdate(teas, { _id: 1 }, { $set: { price: 99 } });
    assert.deepEqual(await service.find(teas, { price: 99 }), [{ _id: 1, price: 99, kind: 'kind 1' }]);
  }),

  'it shows indexes and their use': context => withCompass(context, async (service, _database, teas) => {
    for (const price of range(3)) await service.find(teas, { price });
    const index = (await service.indexes(teas)).find(({ name }) => name === 'price_1');
    assert.equal(Number(index.usageCount), 3);
    assert(index.size > 0);
  }),

  'it explains a query and a pipeline': context => withCompass(context, async (service, _database, teas) => {
    const options = { explainVerbosity: 'allPlansExecution' };
    const query = await service.explainFind(teas, { price: 3 }, {}, options);
    assert.equal(query.executionStats.totalDocsExamined, 10);
    const pipeline = await service.explainAggregate(teas, [{ $match: { price: 3 } }, { $group: { _id: '$kind' } }], {}, options);
    assert.match(JSON.stringify(pipeline), /"indexName":"price_1"/);
  }),

  'it watches the server': context => withCompass(context, async (service, _database, teas) => {
    const status = await service.serverStatus();
    assert(status.network.bytesIn > 0 && status.connections.current > 0 && 'activeClients' in status.globalLock);
    assert((await service.top()).totals[teas].total.count > 0);
    assert(Array.isArray((await service.currentOp()).inprog));
  }),
};
