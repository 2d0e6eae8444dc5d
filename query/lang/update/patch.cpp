#include "query/lang/update/patch.h"

#include <algorithm>
#include <utility>

#include "engine/base/fail.h"

namespace sheaf::query {

void Patch::replace(bson::Field field, bson::ValueView value) {
  const std::size_t text_offset = text_.size();
  if (!value.is_missing()) write_field(field.name, value);
  const char* type_tag = field.name.data() - 1;
  splice({type_tag, field.value.bytes().data() + field.value.bytes().size()}, text_offset);
}

void Patch::append(bson::DocumentView container, std::string_view name, bson::ValueView value) {
  const std::size_t text_offset = text_.size();
  write_field(name, value);
  splice(container.bytes().substr(container.bytes().size() - 1, 0), text_offset);
}

void Patch::resize(bson::DocumentView container, std::ptrdiff_t growth) {
  if (growth == 0) return;
  const std::size_t text_offset = text_.size();
  append_little_endian(text_, static_cast<std::uint32_t>(container.bytes().size() + growth));
  splice(container.bytes().substr(0, sizeof(std::uint32_t)), text_offset);
}

void Patch::write_field(std::string_view name, bson::ValueView value) {
  // All of the text ends up in the result, so this stops an update that could never be stored.
  if (text_.size() > bson::max_document_size) {
    fail(ErrorCode::BSONObjectTooLarge, "the update makes the document larger than {} bytes", bson::max_document_size);
  }
  text_.push_back(static_cast<char>(value.type()));
  text_.append(name).push_back(0);
  text_.append(value.bytes());
}

void Patch::splice(std::string_view removed, std::size_t text_offset) {
  const auto offset = static_cast<std::size_t>(removed.data() - original_.data());
  const std::size_t text_size = text_.size() - text_offset;
  growth_ += static_cast<std::ptrdiff_t>(text_size) - std::ssize(removed);
  // A run of appended fields is one splice, and so is a run of replaced ones. Joining an append to a replacement would
  // move it ahead of earlier appends.
  if (!splices_.empty() && splices_.back().offset + splices_.back().removed == offset &&
      (splices_.back().removed == 0) == removed.empty()) {
    splices_.back().removed += removed.size();
    splices_.back().text_size += text_size;
  } else {
    splices_.push_back({offset, removed.size(), text_offset, text_size});
  }
}

bson::Document Patch::apply() {
  // Fields appended to one container share an offset, and stay in the order of their text.
  std::ranges::sort(splices_, {}, [](const Splice& splice) { return std::pair(splice.offset, splice.text_offset); });
  std::string result;
  result.reserve(original_.size() + growth_);
  std::size_t copied = 0;
  for (const Splice& splice : splices_) {
    result.append(original_, copied, splice.offset - copied).append(text_, splice.text_offset, splice.text_size);
    copied = splice.offset + splice.removed;
  }
  result.append(original_, copied);
  return bson::Document(share(std::move(result)));
}

}  // namespace sheaf::query
