#include "query/exec/stream/spliced_document.h"

#include "engine/base/assert.h"
#include "query/lang/common/document_paths.h"

namespace sheaf::query {

void SplicedDocument::assign(bson::DocumentView document, PathView path, std::size_t largest_size) {
  const std::string_view bytes = document.bytes();
  length_offsets_.clear();
  bson::ValueView value = document.as_value();
  for (;; path = path.tail()) {
    length_offsets_.push_back(value.bytes().data() - bytes.data());
    value = value.as_document()[path.head()];
    if (path.is_last()) break;
  }
  head_size_ = value.bytes().data() - bytes.data();
  value_size_ = value.bytes().size();
  tail_size_ = bytes.size() - head_size_ - value_size_;
  tag_offset_ = head_size_ - 1 - path.head().size() - 1;
  begin_ = moves_head() ? largest_size : 0;
  buffer_.resize(bytes.size() + largest_size);
  bytes.copy(&buffer_[begin_], bytes.size());
}

bson::DocumentView SplicedDocument::replace(bson::ValueView value) {
  const std::size_t size = value.bytes().size();
  if (size != value_size_) {
    const char* const head = &buffer_[begin_];
    const char* const tail = head + head_size_ + value_size_;
    if (moves_head()) {
      begin_ = begin_ + value_size_ - size;
      std::memmove(&buffer_[begin_], head, head_size_);
    } else {
      std::memmove(&buffer_[begin_ + head_size_ + size], tail, tail_size_);
    }
    for (const std::size_t offset : length_offsets_) {
      char* const length = &buffer_[begin_ + offset];
      store(length, static_cast<std::uint32_t>(load<std::uint32_t>(length) + size - value_size_));
    }
    value_size_ = size;
  }
  buffer_[begin_ + tag_offset_] = static_cast<char>(value.type());
  value.bytes().copy(&buffer_[begin_ + head_size_], size);
  return document();
}

void SplicedDocument::set_int64(PathView path, std::int64_t number) {
  const bson::ValueView old = value_at(document(), path);
  SHEAF_ASSERT(old.type() == bson::Type::Int64);
  store(&buffer_[old.bytes().data() - buffer_.data()], number);
}

std::string_view SplicedDocument::unmoving_bytes() const {
  return moves_head() ? std::string_view(buffer_).substr(begin_ + head_size_ + value_size_, tail_size_)
                      : std::string_view(buffer_).substr(begin_, head_size_);
}

}  // namespace sheaf::query
