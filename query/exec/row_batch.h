#pragma once

#include <absl/container/inlined_vector.h>
#include <memory>

#include "engine/base/bytes.h"
#include "engine/bson/view.h"

namespace sheaf::query {

// What a row carries besides its document. Operators that reshape a document pass this on, and so does a sort.
struct RowMeta {
  std::uint64_t record = 0;     // The RecordId, if the row comes from a collection.
  std::string_view key;         // The index key by which it was found, if its scan keeps keys.
  bson::DocumentView metadata;  // What $meta reads.
};

struct Row {
  bson::DocumentView document;
  RowMeta meta;
};

// For a caller that will read every row.
inline constexpr std::size_t all_rows = SIZE_MAX;

// Rows on their way from one operator to the next, and the memory that they lie in. They stay valid, also if the batch
// is moved, until it is reset or the operator that filled it is destroyed.
class RowBatch {
 public:
  // Empties the batch. It is full at `max_rows`, and once it holds `max_bytes`.
  void reset(std::size_t wanted, std::size_t max_rows, std::size_t max_bytes);

  bool is_full() const { return rows_.size() >= max_rows_ || bytes_ >= max_bytes_; }

  // How many more rows the caller is sure to read.
  std::size_t still_wanted() const { return wanted_ == all_rows ? all_rows : wanted_ - rows_.size(); }

  // Each copies what the meta refers to. The first also copies the document, and the others share the bytes that it
  // lies in.
  void add(bson::DocumentView document, RowMeta meta = {});
  void add(std::string_view document, const SharedBytes& owner, RowMeta meta);
  void add(const SharedBytes& document, RowMeta meta) { add(*document, document, meta); }

  void add(const Row& row) { add(row.document, row.meta); }
  void add_view(const Row& row) { rows_.push_back(row); }  // For a row that the operator keeps as long.

  using Rows = absl::InlinedVector<Row, 1>;
  Rows& rows() { return rows_; }

 private:
  std::string_view keep(std::string_view bytes);
  void keep(RowMeta& meta);

  Rows rows_;
  absl::InlinedVector<SharedBytes, 1> shared_;
  std::vector<std::unique_ptr<char[]>> blocks_;
  std::size_t block_size_ = 0;  // Of the last block.
  std::size_t block_used_ = 0;
  std::size_t bytes_ = 0;
  std::size_t wanted_ = 0;
  std::size_t max_rows_ = 0;
  std::size_t max_bytes_ = 0;
};

}  // namespace sheaf::query
