#pragma once

#include "query/access/access_path.h"

namespace sheaf::query {

// An AccessPath's intervals as ranges of stored bytes.
class KeyBounds {
 public:
  explicit KeyBounds(const AccessPath& path);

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

  void add_field(const KeyField& field);

  std::string prefix_;       // With the leading fields that have one value.
  std::vector<Part> parts_;  // The fields from there up to the last that is bounded.
  std::optional<storage::KeyRange> limits_;
  bool has_whole_keys_ = false;
};

}  // namespace sheaf::query
