#pragma once

#include <string>
#include <vector>

#include "engine/bson/view.h"
#include "query/lang/common/path.h"

namespace sheaf::query {

// A copy of a large document in which one value is replaced again and again. If the value's size changes, only the
// bytes on its shorter side move, so the cost does not grow with what lies on the other.
class SplicedDocument {
 public:
  // `path` leads to the value through documents only. No value to come has more than `largest_size` bytes.
  void assign(bson::DocumentView document, PathView path, std::size_t largest_size);

  // The document is valid until the next call.
  bson::DocumentView replace(bson::ValueView value);

  // Overwrites an int64 elsewhere in the document.
  void set_int64(PathView path, std::int64_t number);

  std::string_view unmoving_bytes() const;  // Those on the longer side.

 private:
  bson::DocumentView document() const { return bson::DocumentView(&buffer_[begin_]); }
  bool moves_head() const { return head_size_ < tail_size_; }

  // The document is a head, the value and a tail, with room to grow at both ends.
  std::string buffer_;
  std::size_t begin_ = 0;
  std::size_t head_size_ = 0;
  std::size_t value_size_ = 0;
  std::size_t tail_size_ = 0;
  std::size_t tag_offset_ = 0;               // Of the value's type, in the head.
  std::vector<std::size_t> length_offsets_;  // Of the documents around the value, in the head.
};

}  // namespace sheaf::query
