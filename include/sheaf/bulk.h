#pragma once

#include <cstdint>
#include <memory>
#include <variant>
#include <vector>

#include "sheaf/options.h"

// The writes of Collection::bulk_write, each like the call of the same name, and what came of them.
namespace sheaf {

struct InsertOne {
  Document document;
};

struct UpdateOne {
  Document filter;
  Value change;
  UpdateOptions options{};
};

struct UpdateMany {
  Document filter;
  Value change;
  UpdateOptions options{};
};

struct ReplaceOne {
  Document filter;
  Document replacement;
  UpdateOptions options{};
};

struct DeleteOne {
  Document filter;
  DeleteOptions options{};
};

struct DeleteMany {
  Document filter;
  DeleteOptions options{};
};

using Write = std::variant<InsertOne, UpdateOne, UpdateMany, ReplaceOne, DeleteOne, DeleteMany>;

struct BulkResult {
  std::int64_t inserted = 0;
  std::int64_t matched = 0;
  std::int64_t modified = 0;
  std::int64_t upserted = 0;
  std::int64_t deleted = 0;
  std::vector<Value> ids{};  ///< For each write, the `_id` that it inserted or upserted, or a missing value.
};

enum class WriteStatus {
  Written,
  Failed,      ///< It has an error of its own. An UpdateMany or DeleteMany keeps what it had changed by then.
  NotWritten,  ///< It was never tried, or it was undone with its transaction.
  Unknown,     ///< Its whole batch failed part of the way, as by a time limit or a lost connection.
};

/// What insert_many and bulk_write throw once they have begun to write. As an Error it is the first that they met.
class BulkError : public Error {
 public:
  struct Failure {
    std::size_t position;
    Error error;
  };

  struct Report {
    BulkResult result{};                  ///< Of the writes that were written.
    std::vector<WriteStatus> statuses{};  ///< One for each write.
    std::vector<Failure> failures{};      ///< One for each that failed, in order.
  };

  BulkError(const Error& error, Report report)
      : Error(error), report_(std::make_shared<const Report>(std::move(report))) {}

  const Report& report() const noexcept { return *report_; }

 private:
  std::shared_ptr<const Report> report_;
};

}  // namespace sheaf
