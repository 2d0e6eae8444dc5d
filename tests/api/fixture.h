#pragma once

#include <cstdlib>
#include <future>

#include "sheaf/remote.h"
#include "sheaf/server.h"
#include "tests/support/documents.h"
#include "tests/support/temporary_directory.h"

namespace sheaf::test {

// The server that the suite runs against, which may be MongoDB. Without one it runs on an embedded store.
inline const char* server_uri() { return std::getenv("SHEAF_TEST_URI"); }  // NOLINT(concurrency-mt-unsafe)

// A database of the test's own, with the empty collection `items`.
struct ApiFixture {
  ApiFixture() { database.run_command({{"create", "items"}}); }
  ~ApiFixture() {
    error_of([&] { database.drop(); });
  }

  static Client new_client() {
    if (server_uri() != nullptr) return connect(server_uri(), {.deadlock_timeout_ms = 500});
    if (std::getenv("SHEAF_TEST_ATTACHED") == nullptr) return open_in_memory();  // NOLINT(concurrency-mt-unsafe)
    static const TemporaryDirectory directory;
    static const Client owner = [] {
      Client opened = open(directory.path());
      allow_attach(opened);
      return opened;
    }();
    return attach(directory.path(), {.sync = false});
  }

  Document item(const Value& id) const { return items.find_one({{"_id", id}}).value_or(Document()); }

  Array ids(const Document& filter = {}) const {
    std::vector<Value> found;
    for (const Document& one : items.find(filter, {.sort = {{"_id", 1}}})) found.push_back(one["_id"]);
    return Array::from(found);
  }

  Client client = new_client();
  Database database = client["sheaf_api_" + ObjectId::generate().to_string()];
  Collection items = database["items"];
};

// The exception that `action` must throw.
template <class Thrown = Error>
Thrown thrown_by(const std::function<void()>& action) {
  try {
    action();
  } catch (const Thrown& thrown) {
    return thrown;
  }
  throw std::logic_error("nothing was thrown");
}

// Runs `work(0)` to `work(count - 1)`, each on a thread, and rethrows what they threw.
inline void together(int count, const std::function<void(int)>& work) {
  std::vector<std::future<void>> threads;
  threads.reserve(count);
  for (int number = 0; number < count; ++number) threads.push_back(std::async(std::launch::async, work, number));
  for (std::future<void>& thread : threads) thread.get();
}

}  // namespace sheaf::test

#define CHECK_FAILS(code, ...) \
  BOOST_TEST(sheaf::test::error_of([&] { static_cast<void>(__VA_ARGS__); }) == sheaf::ErrorCode::code)

// BOOST_TEST(left == right) for operands with braces, whose commas would split a macro's arguments.
#define CHECK_EQUALS(left, ...) BOOST_TEST(sheaf::Value(left) == sheaf::Value(__VA_ARGS__))
