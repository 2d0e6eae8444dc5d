#include "query/access/series/unpack_bucket.h"

#include "engine/base/fail.h"
#include "engine/bson/builder.h"
#include "query/access/series/column.h"
#include "query/access/series/measurement.h"
#include "query/lang/common/path.h"

namespace sheaf::query {
namespace {

// MongoDB puts at most 1,000 measurements into a bucket, and a few bytes of a column can stand for very many.
constexpr std::size_t max_unpacked_measurements = 10'000;
constexpr std::size_t max_unpacked_bytes = std::size_t{64} << 20;

class UnpackedRows {
 public:
  explicit UnpackedRows(Interrupt& interrupt) : interrupt_(interrupt) {}

  void add_column(std::string_view name, bson::ValueView column) {
    if (column.is_document()) {
      for (const auto [position, value] : column.as_document())
        add(array_position(position).value_or(SIZE_MAX), name, value);
    } else if (column.type() == bson::Type::Binary && column.as_binary().subtype == column_subtype) {
      read_column(column.as_binary().bytes,
                  [&, row = std::size_t{0}](bson::ValueView value) mutable { add(row++, name, value); });
    } else {
      fail(ErrorCode::BadValue, "the column '{}' of a bucket is neither a document nor compressed", name);
    }
  }

  void add(std::size_t row, std::string_view name, bson::ValueView value) {
    interrupt_.poll();
    bytes_ += 2 + name.size() + value.bytes().size();
    if (row >= max_unpacked_measurements || bytes_ > max_unpacked_bytes) {
      fail(ErrorCode::BadValue, "a bucket may hold {} measurements and {} bytes", max_unpacked_measurements,
           max_unpacked_bytes);
    }
    if (value.is_missing()) return;
    while (row >= rows.size()) rows.emplace_back();
    rows[row].add(name, value);
  }

  std::vector<bson::Builder> rows;

 private:
  Interrupt& interrupt_;
  std::size_t bytes_ = 0;
};

}  // namespace

std::vector<bson::Document> unpack_bucket(const Series& series, bson::DocumentView bucket, Interrupt& interrupt) {
  if (!bucket["control"].is_document() || !bucket["data"].is_document() ||
      (bucket.contains("meta") && !series.has_sources())) {
    fail(ErrorCode::DocumentValidationFailure,
         "a bucket has the documents control and data, and meta only if its series has a metaField");
  }
  UnpackedRows unpacked(interrupt);
  for (const auto [name, column] : bucket["data"].as_document()) unpacked.add_column(name, column);
  std::vector<bson::Document> measurements;
  for (std::size_t row = 0; row < unpacked.rows.size(); ++row) {
    unpacked.add(row, series.meta_field, bucket["meta"]);
    measurements.push_back(prepare_measurement(series, unpacked.rows[row].finish_view()));
  }
  return measurements;
}

}  // namespace sheaf::query
