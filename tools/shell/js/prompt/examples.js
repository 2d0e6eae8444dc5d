// What `help` knows: for each topic, a sentence and an example. The tests run every example, in this order.

/** @type {Record<string, Record<string, [string, string]>>} By the class or the subject that they belong to. */
module.exports = {
  Collection: {
    insertOne: [
      'Stores a document, and gives it an _id if it has none.',
      'db.teas.insertOne({ name: "sencha", kind: "green", stock: 4 })',
    ],
    insertMany: [
      'Stores several, and stops at the first that fails.',
      'db.teas.insertMany([{ name: "assam" }, { name: "keemun" }])',
    ],
    find: [
      'A cursor of the documents that match, with the fields asked for.',
      'db.teas.find({ stock: { $gt: 0 } }, { name: 1 })',
    ],
    findOne: ['The first match, or null.', 'db.teas.findOne({ name: "sencha" })'],
    countDocuments: ['How many match.', 'db.teas.countDocuments({ kind: "green" })'],
    distinct: ['The different values of a field.', 'db.teas.distinct("kind")'],
    aggregate: [
      'Runs a pipeline of stages.',
      'db.teas.aggregate([{ $group: { _id: "$kind", stock: { $sum: "$stock" } } }])',
    ],
    updateOne: ['Changes one document atomically.', 'db.teas.updateOne({ name: "sencha" }, { $inc: { stock: -1 } })'],
    updateMany: ['Changes all that match.', 'db.teas.updateMany({ kind: null }, { $set: { kind: "black" } })'],
    replaceOne: [
      'Replaces all of a document but its _id.',
      'db.teas.replaceOne({ name: "mate" }, { name: "mate" }, { upsert: true })',
    ],
    findOneAndUpdate: [
      'Changes one and returns it.',
      'db.teas.findOneAndUpdate({}, { $inc: { stock: 5 } }, { returnDocument: "after" })',
    ],
    deleteOne: ['Deletes the first match.', 'db.teas.deleteOne({ name: "mate" })'],
    deleteMany: ['Deletes all that match.', 'db.teas.deleteMany({ stock: 0 })'],
    bulkWrite: ['Several writes of any kind.', 'db.teas.bulkWrite([{ insertOne: { document: { name: "oolong" } } }])'],
    watch: ['A cursor of the changes from now on. next() waits for one.', 'db.teas.watch().tryNext()'],
    createIndex: ['Builds an index.', 'db.teas.createIndex({ name: 1 }, { unique: true })'],
    getIndexes: ['Lists the indexes.', 'db.teas.getIndexes()'],
    dropIndex: ['Removes an index, by its name or its keys.', 'db.teas.dropIndex("name_1")'],
    drop: ['Removes the collection.', 'db.drafts.drop()'],
  },
  Cursor: {
    sort: ['1 is ascending and -1 descending.', 'db.teas.find().sort({ stock: -1 })'],
    limit: ['At most this many.', 'db.teas.find().limit(5)'],
    skip: ['Leaves out the first ones.', 'db.teas.find().sort({ name: 1 }).skip(10).limit(10)'],
    table: ['Prints rows and columns: all the fields, or those named.', 'db.teas.find().table("name", "stock")'],
    toArray: ['All the documents that are left.', 'db.teas.find().toArray()'],
    forEach: ['Calls a function for each.', 'db.teas.find().forEach(tea => print(tea.name))'],
    map: ['Changes each as it is read.', 'db.teas.find().map(tea => tea.name)'],
    explain: ['The plan, and what it examined.', 'db.teas.find({ name: "assam" }).explain("executionStats")'],
  },
  Database: {
    getCollection: ['For a name that cannot follow a dot.', 'db.getCollection("price-list").find()'],
    getCollectionNames: ['Lists collections and views.', 'db.getCollectionNames()'],
    getSiblingDB: ['Another database, without switching to it.', 'db.getSiblingDB("archive").teas.find()'],
    createCollection: [
      'Only needed for options.',
      'db.createCollection("orders", { validator: { bags: { $gt: 0 } } })',
    ],
    createView: [
      'A pipeline that reads like a collection.',
      'db.createView("greens", "teas", [{ $match: { kind: "green" } }])',
    ],
    runCommand: ['Sends any command.', 'db.runCommand({ count: "teas" })'],
    getUsers: ['Who can log in. There are also createUser, dropUser and auth.', 'db.getUsers()'],
    stats: ['Counts and sizes.', 'db.stats()'],
    dropDatabase: ['Removes a database with all that is in it.', 'db.getSiblingDB("archive").dropDatabase()'],
  },
  Session: {
    startSession: ['A transaction needs a session.', 'const session = db.getMongo().startSession()'],
    getDatabase: [
      "Its collections take part in the session's transactions.",
      'const shop = session.getDatabase(db.getName())',
    ],
    withTransaction: [
      'All or nothing, and again after a conflict.',
      'session.withTransaction(() => shop.orders.insertOne({ bags: 2 }))',
    ],
    startTransaction: ['The same by hand, up to a commit or abortTransaction().', 'session.startTransaction()'],
    commitTransaction: ['Makes its writes visible and durable.', 'session.commitTransaction()'],
    endSession: ['Aborts a transaction that is still open.', 'session.endSession()'],
  },
  Values: {
    ObjectId: ['A new id, or the one given.', 'ObjectId("65f000000123456789abcdef").getTimestamp()'],
    ISODate: ['A date, in UTC unless it has a zone.', 'ISODate("2031-03-09T08:00Z")'],
    NumberDecimal: ['An exact decimal, for money.', 'NumberDecimal("19.90")'],
    NumberLong: ['A 64-bit integer.', 'NumberLong("9007199254740993").add(1)'],
    UUID: ['A random UUID, or the one given.', 'UUID()'],
    EJSON: ['JSON that keeps these types.', 'EJSON.stringify(db.teas.findOne(), null, 2)'],
    printjson: ['Prints a value in full, where print abridges.', 'printjson(db.teas.findOne())'],
  },
};
