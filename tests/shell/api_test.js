// What the recorded scripts of tests/acceptance/shell leave out. The shell runs it, and a failed assertion stops it.
const same = assert.deepStrictEqual;

const tests = {
  'every example of help runs'() {
    for (const topic of ['collection', 'cursor', 'database', 'transactions', 'values']) {
      const examples = String(help(topic)).match(/^ {4}.+/gm);
      assert(examples.length > 3);
      for (const example of examples) (0, eval)(example.replace('const', 'var'));
    }
    same(db.orders.countDocuments(), 1);
  },

  'a stream goes on from its resume token, also inside a batch'() {
    const stream = db.c.watch([{ $match: { operationType: 'insert' } }], { maxAwaitTimeMS: 1 });
    const start = stream.getResumeToken();
    db.c.insertMany([{ _id: 1 }, { _id: 2 }]);
    same(stream.next().documentKey, { _id: 1 });
    same(db.watch({ resumeAfter: stream.getResumeToken() }).next().documentKey, { _id: 2 });
    same(db.getMongo().watch([], { startAfter: start }).next().documentKey, { _id: 1 });
    same([stream.next().documentKey, stream.tryNext()], [{ _id: 2 }, null]);
  },

  'users are created, changed and dropped'() {
    db.createUser({ user: 'ada', pwd: 'one', roles: ['read'] });
    db.changeUserPassword('ada', 'two');
    db.grantRolesToUser('ada', ['dbAdmin']);
    db.revokeRolesFromUser('ada', ['read']);
    same(db.getUser('ada').roles, [{ role: 'dbAdmin', db: db.getName() }]);
    db.dropUser('ada');
    same(db.getUsers().users, []);
  },

  'a serializable transaction notices a phantom'() {
    const session = db.getMongo().startSession();
    db.c.insertOne({ _id: 0 });
    session.startTransaction({ readConcern: { level: 'serializable' } });
    db.c.insertOne({ before: db.c.countDocuments({}, { session }) }, { session });
    db.c.insertOne({ _id: 1 });
    assert.throws(() => session.commitTransaction(), { code: 112 });
  },

  'an async withTransaction has committed when it returns'() {
    const session = db.getMongo().startSession();
    session.withTransaction(async () => {
      await new Promise(resolve => setTimeout(resolve, 1));
      await db.c.insertOne({ _id: 1 }, { session });
      same(db.c.countDocuments(), 0);
    });
    same(db.c.countDocuments(), 1);
  },

  'withTransaction does not repeat work that swallows a duplicate key'() {
    const session = db.getMongo().startSession();
    db.c.insertOne({ _id: 1 });
    let runs = 0;
    const work = () => assert.throws(() => db.c.insertOne({ _id: 1, run: ++runs }, { session }));
    assert.throws(() => session.withTransaction(work), { code: 251 });
    same(runs, 1);
  },

  'the older writes and the bulk builders'() {
    db.c.insert([{ _id: 1 }, { _id: 2 }]);
    same(db.c.update({}, { $set: { a: 1 } }, { multi: true }).modifiedCount, 2);
    same(db.c.remove({}, true).deletedCount, 1);
    const bulk = db.c.initializeUnorderedBulkOp();
    bulk
      .find({ _id: 3 })
      .upsert()
      .updateOne({ $set: { a: 3 } });
    bulk.insert({ _id: 4 });
    const { upsertedIds, insertedIds } = bulk.execute();
    same([upsertedIds, insertedIds], [{ 0: 3 }, { 1: 4 }]);
    same(db.c.distinct('_id').sort(), [2, 3, 4]);
  },

  'a write without a filter changes nothing'() {
    db.c.insertOne({});
    assert.throws(() => db.c.deleteMany(undefined), { name: 'MongoshInvalidInputError' });
    same(db.c.countDocuments(), 1);
  },

  'insertMany splits what no command can hold'() {
    same(db.c.insertMany(Array(5).fill({ text: 'x'.repeat(4e6) })).acknowledged, true);
    same(db.c.find().itcount(), 5);
  },

  'values come back as they were stored'() {
    const document = {
      _id: 1,
      old: new Date(-1e12 - 1),
      long: Long('-9007199254740993'),
      text: 'é👍',
      ['__proto__']: 1,
    };
    db.c.insertOne(document);
    same(db.c.findOne(), document);
  },

  'explain changes nothing'() {
    db.c.insertOne({ a: 1 });
    same(db.c.explain('executionStats').find({ a: 1 }).finish().executionStats.nReturned, 1);
    db.c.explain('executionStats').remove({});
    same(db.c.countDocuments(), 1);
  },

  'roles are created, changed and dropped'() {
    const finding = [{ resource: { db: db.getName(), collection: 'c' }, actions: ['find'] }];
    db.createRole({ role: 'clerk', privileges: [], roles: ['dbAdmin'] });
    db.grantPrivilegesToRole('clerk', finding);
    db.revokeRolesFromRole('clerk', ['dbAdmin']);
    same(db.getRole('clerk', { showPrivileges: true }).inheritedPrivileges, finding);
    same(db.dropAllRoles().n, 1);
  },

  'a collection is profiled, measured and capped'() {
    db.setProfilingLevel(2);
    db.c.insertOne({});
    same(db.setProfilingLevel(0).was, 2);
    same(db.system.profile.countDocuments({ op: 'insert' }), 1);
    same(Number(db.c.latencyStats()[0].latencyStats.writes.ops), 1);
    db.c.convertToCapped(4096);
    assert(db.c.isCapped());
  },

  'what is missing is named'() {
    assert.throws(() => rs.add('elsewhere'), /rs.add is not supported/);
    assert.throws(() => db.c.mapReduce(), /Collection.mapReduce is not supported/);
    assert.throws(() => require('net'), /the module net is not supported/);
  },
};

for (const [name, test] of Object.entries(tests)) {
  db.dropDatabase();
  print(name);
  test();
}
