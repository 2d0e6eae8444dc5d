#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "engine/bson/builder.h"
#include "tests/support/documents.h"
#include "tests/support/temporary_directory.h"

namespace sheaf::txn {
struct EngineOptions;
enum class KeySpace : char;
}  // namespace sheaf::txn

namespace sheaf::query {
class Instance;
class Peer;
}  // namespace sheaf::query

namespace sheaf::test {

// A fixture that runs commands on a store of its own. Commands are written as for document(), and go to the database
// "test" unless they have a $db. The shorthands work on the collection "c". Several threads may use it at once.
class TemporaryDatabase {
 public:
  TemporaryDatabase();
  // Its directory lies in `parent`, or else in the system's temporary one.
  explicit TemporaryDatabase(const txn::EngineOptions& options, const std::string& parent = {});
  ~TemporaryDatabase();

  query::Instance& instance() { return *instance_; }
  const std::string& path() const { return directory_.path(); }
  void close();
  void reopen();
  void reopen_to_read();
  std::int64_t size_on_disk() const;
  int count_keys(txn::KeySpace space);
  std::string reports();  // All that the store has reported of failures in the background, a line each.

  // Throws the error of the command, or its first write error.
  bson::Document run(std::string_view command) { return run(document(command)); }
  bson::Document run(bson::DocumentView command);
  bson::Document reply_to(bson::DocumentView command);  // Whatever it says.
  ErrorCode error_from(std::string_view command);

  // All that the command's cursor returns, as an array.
  bson::Value results(std::string_view command);

  void insert(std::string_view one_document);
  void update(std::string_view filter, std::string_view change);
  void create_index(std::string_view key, std::string_view more_options = {});  // Named as its key is written.
  bson::Value find(std::string_view filter = "{}");

  // Inserts documents with the _ids from 0 up. `add_fields` adds the other fields of each.
  void fill(int count, const std::function<void(int id, bson::Builder&)>& add_fields,
            std::string_view collection = "c");

  // The fields that put a command into a session, to be joined to its others. Sessions are named by a letter.
  static std::string retryable(char session, int number);
  static std::string continuing(char session, int number);
  static std::string starting(char session, int number);
  void commit(char session, int number);

  query::Peer* peer = nullptr;  // Who sends the commands, if not the embedding program.

 private:
  TemporaryDirectory directory_;
  std::unique_ptr<const txn::EngineOptions> options_;
  std::mutex reports_mutex_;
  std::string reports_;
  std::unique_ptr<query::Instance> instance_;
};

// The value at a dotted path, in which a number is an array position.
bson::Value at(bson::DocumentView document, std::string_view path);

}  // namespace sheaf::test
