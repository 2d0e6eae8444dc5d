#pragma once

#include <optional>

#include "txn/engine.h"

namespace sheaf::txn {

// A new store that is being filled. It refuses to open until it is finished.
class Copy {
 public:
  explicit Copy(const std::string& path);  // It must be missing or empty.

  void add(std::string_view key, std::string_view value);
  void finish();  // It is on disk when this returns.

  std::int64_t bytes() const { return bytes_; }  // Of keys and values, before compression.

 private:
  void write_batch();

  storage::Store store_;
  std::optional<storage::Batch> batch_{std::in_place};
  std::int64_t bytes_ = 0;
  std::int64_t written_bytes_ = 0;
};

struct Backup {
  Timestamp time = 0;
  std::int64_t bytes = 0;
};

// Makes a Copy of one durable snapshot, while commits go on.
Backup back_up(Engine& engine, const std::string& path, Interrupt& interrupt);

}  // namespace sheaf::txn
