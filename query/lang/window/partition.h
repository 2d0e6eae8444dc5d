#pragma once

#include <memory>
#include <optional>

#include "engine/bson/view.h"

namespace sheaf::query::window {

// The rows of one partition, which each column reads at its own pace.
class PartitionRows {
 public:
  class Reader {
   public:
    virtual ~Reader() = default;
    virtual std::optional<bson::DocumentView> next() = 0;  // The row is valid until the next call.
  };

  // A row's metadata lies right after it.
  static bson::DocumentView metadata_of(bson::DocumentView row) { return bson::DocumentView(row.bytes().end()); }

  virtual std::unique_ptr<Reader> read() const = 0;  // Opens a reader that starts at the first row.

 protected:
  ~PartitionRows() = default;
};

}  // namespace sheaf::query::window
