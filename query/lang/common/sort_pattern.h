#pragma once

#include <string>
#include <vector>

#include "engine/bson/order.h"
#include "engine/bson/value.h"

namespace sheaf::query {

// An order of documents, such as {level: -1, name: 1}.
class SortPattern {
 public:
  SortPattern() = default;  // The empty pattern asks for no order.

  // Throws unless each field is a valid path with the direction 1 or -1, or asks for metadata. The path is then
  // that of the metadata: see path_of().
  static SortPattern parse(bson::DocumentView specification);

  // Appends a field. The pattern must have room for it, and must not have the path yet.
  void add(std::string path, bool descending);
  bson::Document to_bson() const;

  bool empty() const { return paths_.empty(); }
  const std::vector<std::string>& paths() const { return paths_; }
  bool reads_metadata() const { return of_metadata_ != 0; }
  bool is_descending(std::size_t field) const { return (descending_ >> field & 1) != 0; }

  // Returns a key whose bytes sort as the documents should. A missing field counts as null, and an array as whichever
  // of its elements comes first in this order.
  std::string key_of(bson::DocumentView document, const bson::Collator* collator,
                     bson::DocumentView metadata = {}) const;
  void append_key(bson::DocumentView document, const bson::Collator* collator, std::string& key,
                  bson::DocumentView metadata = {}) const;

  // The values that such a key is made of, as an array.
  bson::Value values_of(bson::DocumentView document, const bson::Collator* collator, bson::DocumentView metadata) const;

 private:
  template <class Use>
  void use_values(bson::DocumentView document, const bson::Collator* collator, bson::DocumentView metadata,
                  Use use) const;

  std::vector<std::string> paths_;
  std::uint32_t descending_ = 0;   // Has one bit for each path, which is set if that path descends.
  std::uint32_t of_metadata_ = 0;  // The same for the paths that stand for metadata.
};

}  // namespace sheaf::query
