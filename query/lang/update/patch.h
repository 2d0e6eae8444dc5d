#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "engine/bson/value.h"

namespace sheaf::query {

// Edits to the bytes of a document, which apply() makes in one pass that copies everything between them in bulk.
// Fields and containers are views into the original. Edits may come in any order, but must not overlap.
class Patch {
 public:
  explicit Patch(bson::DocumentView original) : original_(original.bytes()) {}

  void replace(bson::Field field, bson::ValueView value);  // A missing value removes the field.
  void append(bson::DocumentView container, std::string_view name, bson::ValueView value);

  // How many bytes the edits so far have added. After the edits inside a container, pass the difference to resize().
  std::ptrdiff_t growth() const { return growth_; }
  void resize(bson::DocumentView container, std::ptrdiff_t growth);

  bool empty() const { return splices_.empty(); }
  bson::Document apply();

 private:
  struct Splice {
    std::size_t offset;  // Where the splice starts in the original.
    std::size_t removed;
    std::size_t text_offset;  // Where its new bytes start in text_.
    std::size_t text_size;
  };

  void write_field(std::string_view name, bson::ValueView value);
  // Puts the end of text_, from `text_offset` on, in the place of `removed`.
  void splice(std::string_view removed, std::size_t text_offset);

  std::string_view original_;
  std::vector<Splice> splices_;
  std::string text_;
  std::ptrdiff_t growth_ = 0;
};

}  // namespace sheaf::query
