#include <filesystem>
#include <fstream>
#include <map>
#include <set>
#include <sstream>

#include "tests/api/fixture.h"

namespace sheaf::test {
namespace {

namespace fs = std::filesystem;

struct InADirectory {
  std::map<std::string, std::string> files() const {
    std::map<std::string, std::string> contents;
    for (const fs::directory_entry& file : fs::directory_iterator(path)) {
      std::ostringstream bytes;
      bytes << file.last_write_time().time_since_epoch().count() << std::ifstream(file.path()).rdbuf();
      contents[file.path()] = bytes.str();
    }
    return contents;
  }

  TemporaryDirectory directory;
  const std::string path = directory.path() + '/' + std::string(120, 'x');  // Too long for a socket's address.
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(opening, InADirectory)

BOOST_AUTO_TEST_CASE(a_store_that_must_exist_is_not_created) {
  CHECK_FAILS(InvalidPath, open(path, {.must_exist = true}));
  CHECK_FAILS(InvalidPath, open(path, {.read_only = true}));
  BOOST_TEST(!fs::exists(path));
}

BOOST_AUTO_TEST_CASE(a_store_whose_directory_was_replaced_leaves_the_new_store_alone) {
  const std::string place = directory.path() + "/data";
  const Client removed = open(place);
  allow_attach(removed);
  for (int n = 0; n < 30; ++n) removed["test"]["items"].insert_one({{"pad", std::string(1'000'000, 'x')}});
  fs::remove_all(place);
  const Client fresh = open(place);
  allow_attach(fresh);
  fresh["test"]["items"].insert_one({});
  const auto names = [&] { return std::set<fs::path>(fs::directory_iterator(place), fs::directory_iterator()); };
  const std::set<fs::path> before = names();

  removed.close();  // With so long a log, it would flush.
  BOOST_TEST((names() == before));
  BOOST_TEST(attach(place)["test"]["items"].count_documents() == 1);
}

BOOST_AUTO_TEST_CASE(a_read_only_store_changes_no_byte_and_is_shared_by_readers_alone) {
  {
    const Collection items = open(path)["test"]["items"];
    const ChangeStream turns_the_log_on = items.watch();
    items.create_index({{"at", 1}}, {.expire_after_seconds = 1, .collation = {{"locale", "de"}}});
    for (int n = 0; n < 30; ++n) items.insert_one({{"n", n}, {"pad", std::string(100'000, 'x')}});
  }
  const auto before = files();
  {
    const Client reader = open(path, {.cache_bytes = 1 << 20, .read_only = true});
    const Collection items = reader["test"]["items"];
    BOOST_TEST(items.find({}, {.sort = {{"n", -1}}}).to_vector().front()["n"] == 29);  // It spills.
    BOOST_TEST(reader.with_transaction([&](Transaction& txn) { return items.count_documents(txn); }) == 30);
    BOOST_TEST(reader["test"].run_command({{"validate", "items"}, {"full", true}})["valid"] == true);
    CHECK_FAILS(IllegalOperation, items.insert_one({}));
    CHECK_FAILS(IllegalOperation, items.drop());
    CHECK_FAILS(IllegalOperation, items.aggregate(array({{"$out", "copy"}})));
    CHECK_FAILS(IllegalOperation, reader.compact());
    BOOST_TEST(open(path, {.read_only = true})["test"]["items"].count_documents() == 30);
    CHECK_FAILS(DBPathInUse, open(path));
    reader.backup(directory.path() + "/copy");
    reader.close();
  }
  BOOST_TEST((files() == before));
}

BOOST_AUTO_TEST_CASE(closing_frees_the_directory_and_every_handle_then_throws) {
  const Client client = open(path, {.sync = false});
  const Collection items = client["test"]["items"];
  items.insert_many({{{"_id", 1}}, {{"_id", 2}}});
  const Server server = serve(client, {.port = 0});
  Cursor cursor = items.find({}, {.batch_size = 1});
  ChangeStream stream = items.watch();
  Transaction txn = client.begin_transaction();
  items.delete_one(txn, {{"_id", 1}});
  auto waiting = std::async(std::launch::async, [&] { return error_of([&] { stream.next(); }); });

  client.close();
  client.close();

  BOOST_TEST(waiting.get() != no_error);
  CHECK_FAILS(IllegalOperation, items.find_one({{"_id", 1}}));
  CHECK_FAILS(IllegalOperation, txn.commit());
  CHECK_FAILS(IllegalOperation, cursor.to_vector());
  CHECK_FAILS(IllegalOperation, serve(client, {.port = 0}));
  BOOST_TEST(open(path)["test"]["items"].count_documents() == 2);
}

BOOST_AUTO_TEST_CASE(others_attach_once_the_owner_allows_it_and_follow_to_the_next_owner) {
  const Client first = open(path);
  CHECK_FAILS(HostUnreachable, attach(path));
  BOOST_TEST(std::string(thrown_by([&] { std::ignore = open(path); }).what()).find("this process") !=
             std::string::npos);
  allow_attach(first);
  const Collection attached = attach(path)["test"]["items"];
  attached.insert_one({{"_id", 1}});
  BOOST_TEST(first["test"]["items"].count_documents() == 1);
  CHECK_FAILS(IllegalOperation, attach(path, {.read_only = true})["test"]["items"].delete_many({}));

  first.close();
  CHECK_FAILS(HostUnreachable, attached.count_documents());
  const Client second = open(path);
  allow_attach(second);
  BOOST_TEST(attached.count_documents() == 1);
}

BOOST_AUTO_TEST_CASE(an_owner_may_require_a_login) {
  const Client owner = open(path);
  owner["admin"].run_command({{"createUser", "a,="}, {"pwd", "pencil"}, {"roles", array("readAnyDatabase")}});
  allow_attach(owner, {.require_login = true});

  CHECK_FAILS(Unauthorized, attach(path)["test"]["items"].count_documents());
  CHECK_FAILS(AuthenticationFailed, attach(path, {.user = "a,=", .password = "pen"}));
  BOOST_TEST(attach(path, {.user = "a,=", .password = "pencil"})["test"]["items"].count_documents() == 0);
}

BOOST_AUTO_TEST_CASE(a_store_in_memory_spills_only_into_a_directory_that_it_was_given) {
  const auto sort_with = [](const std::string& temporary) {
    const Collection items =
        open_in_memory({.cache_bytes = 1 << 20, .temporary_directory = temporary})["test"]["items"];
    for (int n = 0; n < 30; ++n) items.insert_one({{"n", n}, {"pad", std::string(100'000, 'x')}});
    return items.find({}, {.sort = {{"n", -1}}}).to_vector().size();
  };
  BOOST_TEST(sort_with("") == 30U);
  CHECK_FAILS(FileStreamFailed, sort_with(path));  // It does not exist.
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
