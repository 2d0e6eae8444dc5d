#include "sheaf/server.h"
#include "tests/api/fixture.h"
#include "tests/support/temporary_directory.h"

namespace sheaf::test {
namespace {

std::vector<Document> numbered(int count, const std::string& padding = {}) {
  std::vector<Document> documents;
  documents.reserve(count);
  for (int id = 0; id < count; ++id) documents.push_back({{"_id", id}, {"odd", id % 2}, {"padding", padding}});
  return documents;
}

// A letter for each write: Written, Failed, Not written or Unknown.
std::string statuses(const BulkError& error) {
  std::string letters;
  for (const WriteStatus status : error.report().statuses) letters += "WFNU"[static_cast<int>(status)];
  return letters;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(collections, ApiFixture)

BOOST_AUTO_TEST_CASE(a_lookup_by_id_follows_numbers_collations_views_and_drops) {
  database.run_command({{"create", "names"}, {"collation", {{"locale", "en"}, {"strength", 1}}}});
  database.run_command({{"create", "hidden"},
                        {"viewOn", "names"},
                        {"pipeline", array(Document{{"$match", {{"n", 2}}}})},
                        {"collation", {{"locale", "en"}, {"strength", 1}}}});
  const Collection names = database["names"];
  names.insert_many({{{"_id", "ada"}, {"n", 1}}, {{"_id", 7}, {"n", 2}}});

  CHECK_EQUALS(names.find_one({{"_id", "ADA"}}).value(), {{"_id", "ada"}, {"n", 1}});
  CHECK_EQUALS(names.find_one({{"_id", 7.0}}).value(), {{"_id", 7}, {"n", 2}});
  CHECK_EQUALS(names.find_one({{"_id", 7}}, {.projection = {{"_id", 0}}}).value(), {{"n", 2}});
  BOOST_CHECK(!names.find_one({{"_id", 8}}) && !names.find_one({{"_id", 7}, {"n", 1}}));
  BOOST_CHECK(database["hidden"].find_one({{"_id", 7}}) && !database["hidden"].find_one({{"_id", "ada"}}));
  names.drop();
  BOOST_CHECK(!names.find_one({{"_id", 7}}));
}

BOOST_AUTO_TEST_CASE(documents_are_inserted_changed_and_deleted) {
  const Value id = items.insert_one({{"n", 1}});
  CHECK_EQUALS(item(id), {{"_id", id.as_object_id()}, {"n", 1}});
  const UpdateResult same = items.update_one({{"n", 1}}, {{"$set", {{"n", 1}}}});
  BOOST_CHECK(same.matched == 1 && same.modified == 0 && same.upserted_id.is_missing());
  const UpdateResult added = items.update_one({{"_id", 2}}, {{"$set", {{"n", array(1, 2)}}}}, {.upsert = true});
  BOOST_CHECK(added.matched == 0 && added.upserted_id == 2);
  items.update_one({{"_id", 2}}, {{"$inc", {{"n.$[big]", 5}}}}, {.array_filters = array({{"big", {{"$gt", 1}}}})});
  BOOST_TEST(items.update_many({}, array({{"$set", {{"m", "$n"}}}})).modified == 2);
  CHECK_EQUALS(item(2)["m"], array(1, 7));
  BOOST_TEST(items.replace_one({{"_id", id}}, {{"name", "ada"}}).modified == 1);
  BOOST_TEST(items.delete_one({{"name", "ADA"}}, {.collation = {{"locale", "en"}, {"strength", 2}}}) == 1);
  BOOST_TEST(items.delete_many({}) == 1);
  BOOST_CHECK(!items.find_one());
}

BOOST_AUTO_TEST_CASE(a_change_and_a_replacement_are_not_mistaken_for_each_other) {
  items.insert_one({{"_id", 1}, {"n", 1}});
  CHECK_FAILS(FailedToParse, items.update_one({}, {{"m", 2}}));
  CHECK_FAILS(FailedToParse, items.find_one_and_update({}, {}));
  CHECK_FAILS(FailedToParse, items.replace_one({}, {{"$set", {{"m", 2}}}}));
  CHECK_FAILS(FailedToParse, items.bulk_write({DeleteMany{}, UpdateOne{{}, 5}}));
  CHECK_EQUALS(item(1), {{"_id", 1}, {"n", 1}});
}

BOOST_AUTO_TEST_CASE(find_and_modify_returns_the_document_before_or_after) {
  items.insert_many(numbered(3));
  const Document add{{"$inc", {{"odd", 10}}}};
  CHECK_EQUALS(*items.find_one_and_update({}, add, {.projection = {{"odd", 1}}, .sort = {{"_id", -1}}}),
               {{"_id", 2}, {"odd", 0}});
  CHECK_EQUALS(*items.find_one_and_replace({{"_id", 7}}, {{"a", 1}}, {.upsert = true, .returns = Return::After}),
               {{"_id", 7}, {"a", 1}});
  CHECK_EQUALS((*items.find_one_and_delete({{"odd", 10}}))["_id"], 2);
  BOOST_CHECK(!items.find_one_and_update({{"_id", 2}}, add));
}

BOOST_AUTO_TEST_CASE(queries_read_across_batches) {
  items.insert_many(numbered(250));
  BOOST_TEST(items.find().to_vector().size() == 250U);
  std::string seen;
  const FindOptions page{.projection = {{"_id", 1}}, .sort = {{"_id", -1}}, .skip = 1, .limit = 3, .batch_size = 2};
  for (const Document& one : items.find({{"odd", 1}}, page)) seen += one.to_json();
  BOOST_TEST(seen == R"({"_id": 247}{"_id": 245}{"_id": 243})");
  BOOST_TEST(items.count_documents({{"odd", 1}}, {.skip = 120, .limit = 10}) == 5);
  BOOST_TEST(items.count_documents({{"odd", 2}}) == 0);
  CHECK_EQUALS(items.distinct("odd"), array(0, 1));
  const Array stages = array({{"$group", {{"_id", "$odd"}, {"n", {{"$sum", "$$each"}}}}}}, {{"$sort", {{"_id", 1}}}});
  CHECK_EQUALS(Array::from(items.aggregate(stages, {.let = {{"each", 2}}, .batch_size = 1}).to_vector()),
               array({{"_id", 0}, {"n", 250}}, {{"_id", 1}, {"n", 250}}));
  items.aggregate(array({{"$limit", 2}}, {{"$out", "copies"}}));
  BOOST_TEST(database["copies"].count_documents() == 2);
  CHECK_FAILS(BadValue, items.find({{"a", {{"$nonsense", 1}}}}));
  CHECK_FAILS(BadValue, items.find({}, {.hint = "no_such_index"}));
}

BOOST_AUTO_TEST_CASE(a_duplicate_names_its_key) {
  BOOST_TEST(items.create_index({{"user", 1}, {"day", -1}}, {.unique = true}) == "user_1_day_-1");
  items.insert_one({{"user", "u1"}, {"day", 3}});
  const Error error = thrown_by([&] { items.insert_one({{"user", "u1"}, {"day", 3}}); });
  BOOST_CHECK(error.code() == ErrorCode::DuplicateKey && error.labels().empty());
  CHECK_EQUALS(error.duplicate_key(), {{"user", "u1"}, {"day", 3}});
}

BOOST_AUTO_TEST_CASE(indexes_collections_and_databases_are_listed_and_dropped) {
  items.create_index({{"at", 1}}, {.name = "ttl", .partial_filter = {{"done", true}}, .expire_after_seconds = 0});
  CHECK_EQUALS(items.list_indexes().at(1)["expireAfterSeconds"], 0);
  CHECK_FAILS(IndexNotFound, items.drop_index("*"));
  items.drop_index("ttl");
  BOOST_TEST(items.list_indexes().size() == 1U);
  database["a"].insert_one({});
  CHECK_EQUALS(Array::from(database.list_collection_names()), array("a", "items"));
  BOOST_TEST(std::ranges::count(client.list_database_names(), database.name()) == 1);
  items.drop();
  items.drop();
  BOOST_TEST(items.list_indexes().empty());
  CHECK_FAILS(CommandNotFound, database.run_command({{"noSuchCommand", 1}}));
  CHECK_FAILS(FailedToParse, database.run_command({}));
  CHECK_FAILS(InvalidNamespace, client[std::string("a\0b", 3)]);
}

BOOST_AUTO_TEST_CASE(a_bulk_write_counts_each_kind) {
  const Document mark{{"$set", {{"seen", true}}}};
  const BulkResult result =
      items.bulk_write({InsertOne{{{"_id", 1}}}, InsertOne{{{"_id", 2}}}, UpdateMany{{}, mark},
                        UpdateOne{{{"_id", 3}}, mark, {.upsert = true}}, ReplaceOne{{{"_id", 1}}, {}},
                        DeleteOne{{{"_id", 2}}}, DeleteMany{{{"a", 1}}}});
  CHECK_EQUALS(array(result.inserted, result.matched, result.modified, result.upserted, result.deleted),
               array(2, 3, 3, 1, 1));
  BOOST_CHECK(result.ids[1] == 2 && result.ids[2].is_missing() && result.ids[3] == 3);
  CHECK_EQUALS(ids(), array(1, 3));
  BOOST_TEST(items.insert_many({}).inserted == 0);
}

BOOST_AUTO_TEST_CASE(a_failed_bulk_says_what_was_written) {
  const std::vector<Write> writes{InsertOne{{{"_id", 1}}}, InsertOne{{{"_id", 1}}}, InsertOne{{{"_id", 2}}},
                                  DeleteOne{{{"_id", 1}}}};
  Transaction transaction = client.begin_transaction();
  const auto undone = thrown_by<BulkError>([&] { items.bulk_write(transaction, writes, {.ordered = false}); });
  BOOST_CHECK(statuses(undone) == "NFNN" && undone.report().result.inserted == 0);
  CHECK_EQUALS(ids(), array());

  const auto ordered = thrown_by<BulkError>([&] { items.bulk_write(writes); });
  BOOST_CHECK(statuses(ordered) == "WFNN" && ordered.code() == ErrorCode::DuplicateKey);
  BOOST_CHECK(ordered.report().result.ids[0] == 1 && ordered.report().result.ids[2].is_missing());
  CHECK_EQUALS(ids(), array(1));

  const auto unordered = thrown_by<BulkError>([&] { items.bulk_write(writes, {.ordered = false}); });
  BOOST_TEST(statuses(unordered) == "FFWW");
  CHECK_EQUALS(unordered.report().failures.at(1).error.duplicate_key(), {{"_id", 1}});
  CHECK_EQUALS(ids(), array(2));

  const Session cancelled = client.start_session();
  cancelled.cancel();
  BOOST_TEST(statuses(thrown_by<BulkError>([&] { items.bulk_write(cancelled, writes); })) == "UUUN");
}

BOOST_AUTO_TEST_CASE(large_inserts_are_split_by_size_and_by_count) {
  std::vector<Document> large = numbered(5, std::string(10 << 20, 'x'));
  large[3] = large[0];
  BOOST_TEST(statuses(thrown_by<BulkError>([&] { items.insert_many(large); })) == "WWWFN");
  CHECK_EQUALS(ids(), array(0, 1, 2));
  BOOST_TEST(database["many"].insert_many(std::vector<Document>(100'001)).inserted == 100'001);
  CHECK_FAILS(BSONObjectTooLarge, items.insert_many({Document(), {{"a", std::string(17 << 20, 'x')}}}));
  BOOST_TEST(items.count_documents() == 3);
}

BOOST_AUTO_TEST_CASE(handles_outlive_their_client) {
  const auto new_collection = [&] { return new_client()[database.name()][ObjectId::generate().to_string()]; };
  std::optional<Collection> collection = new_collection();
  collection->insert_many(numbered(5));
  Cursor cursor = collection->find({{"padding", ""}}, {.batch_size = 1});
  Cursor unread = collection->find({}, {.batch_size = 1});
  const Session session = collection->database().client().start_session();
  Transaction transaction = session.begin_transaction();
  collection->insert_one(transaction, {});
  CHECK_FAILS(IllegalOperation, items.insert_one(transaction, {}));
  collection.reset();
  transaction.commit();
  BOOST_TEST(cursor.to_vector().size() == 5U);
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(stores)

BOOST_AUTO_TEST_CASE(a_store_closes_with_its_last_handle_and_keeps_its_data) {
  const TemporaryDirectory directory;
  {
    const Collection items = open(directory.path(), {.sync = false})["a"]["items"];
    items.database().client().with_transaction([&](Transaction& txn) { items.insert_one(txn, {{"_id", 1}}); });
    items.insert_one({{"_id", 2}});
    CHECK_FAILS(DBPathInUse, open(directory.path()));
  }
  BOOST_TEST(open(directory.path())["a"]["items"].count_documents() == 2);
  CHECK_FAILS(InvalidPath, open(""));
  CHECK_FAILS(InvalidPath, open("mongodb://127.0.0.1"));
}

BOOST_AUTO_TEST_CASE(an_open_store_is_served_until_the_server_is_destroyed) {
  const Client client = open_in_memory();
  client["a"]["items"].insert_one({{"_id", 1}});
  std::optional<Server> server = serve(client, {.port = 0});
  const std::string uri = server->uri() + "/?serverSelectionTimeoutMS=";
  const Client remote = connect(uri + "30000");
  BOOST_TEST(remote["a"]["items"].insert_one({{"_id", 2}}) == 2);
  CHECK_FAILS(SocketException, serve(client, {.port = server->port()}));
  CHECK_FAILS(IllegalOperation, serve(remote, {.port = 0}));
  CHECK_FAILS(InvalidOptions, connect(uri + "1&w=0"));
  CHECK_FAILS(FailedToParse, connect("data"));

  server.reset();
  CHECK_FAILS(HostUnreachable, connect(uri + "1"));
  BOOST_TEST(client["a"]["items"].count_documents() == 2);
  BOOST_TEST(open_in_memory()["a"]["items"].count_documents() == 0);
}

std::optional<Client> global_client;

// The rest of the test is the exit status of this program.
BOOST_AUTO_TEST_CASE(a_global_may_hold_a_store_that_was_opened_after_it_until_the_process_ends) {
  global_client = open_in_memory();
  const Collection kept = (*global_client)["test"]["kept"];
  global_client->with_transaction([&](Transaction& transaction) { kept.insert_one(transaction, {{"_id", 1}}); });

  BOOST_TEST(kept.count_documents() == 1);
}

BOOST_FIXTURE_TEST_CASE(compacting_keeps_what_was_not_deleted, ApiFixture) {
  items.insert_many({{{"_id", 1}}, {{"_id", 2}}, {{"_id", 3}}});
  items.delete_one({{"_id", 2}});
  BOOST_TEST(items.compact() >= 0);
  CHECK_EQUALS(ids(), array(1, 3));
  CHECK_FAILS(NamespaceNotFound, database["missing"].compact());
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
