#pragma once

#include <optional>

#include "query/exec/context.h"
#include "query/plan/plan.h"
#include "txn/scan.h"

namespace sheaf::query {

// An IndexScan's intervals as ranges of stored bytes.
class KeyBounds {
 public:
  explicit KeyBounds(const IndexScan& scan);

  bool is_empty() const;
  storage::KeyRange outer_range() const;
  bool has_gaps() const { return parts_.size() > 1 || (parts_.size() == 1 && parts_[0].ranges.size() != 1); }

  // If every key is known in full, so that it can be looked up, how many there are.
  std::optional<std::size_t> whole_key_count() const;
  std::string whole_key(std::size_t position) const;

  // For a key within outer_range(): nothing if it is within the bounds, or else the boundary to skip to.
  std::optional<std::string> skip_from(std::string_view key, storage::Direction direction) const;

 private:
  struct Part {
    std::vector<storage::KeyRange> ranges;  // Ascending as bytes.
    bool descending = false;
  };

  void add_field(const IndexScan& scan, std::size_t field);
  void add_point(std::string_view key);

  std::string prefix_;       // With the leading fields that have one value.
  std::vector<Part> parts_;  // The fields from there up to the last that is bounded.
  std::optional<storage::KeyRange> limits_;
  bool has_whole_keys_ = false;
};

// The record ids in an IndexScan, in its order. A document with several keys may come more than once.
class IndexReader {
 public:
  IndexReader(Context& context, const IndexScan& scan);

  std::optional<RecordId> next();
  bool is_known_to_be_done() const { return whole_keys_ == 1U && looked_up_ == 1; }

 private:
  txn::Scan open_entries() const;
  std::optional<RecordId> look_up_next();

  Context& context_;
  KeyBounds bounds_;
  storage::Direction direction_;
  std::optional<std::size_t> whole_keys_;
  std::size_t looked_up_ = 0;
  std::optional<txn::Scan> entries_;
};

}  // namespace sheaf::query
