#include "query/lang/expr/array_offsets.h"

#include <algorithm>

namespace sheaf::query {
namespace {

constexpr std::size_t max_known_arrays = 16;
constexpr std::size_t least_known_position = 16;  // It is quicker to walk to an earlier one than to remember.

}  // namespace

void ArrayOffsets::pin(std::string_view bytes) {
  known_.clear();
  pinned_ = bytes;
}

std::size_t ArrayOffsets::size_of(const bson::Value& array) {
  const std::vector<std::uint32_t>* offsets = offsets_of(array);
  return offsets != nullptr ? offsets->size() : array.as_array().size();
}

bson::ArrayView::Iterator ArrayOffsets::at(const bson::Value& array, std::size_t position) {
  if (const std::vector<std::uint32_t>* offsets = position >= least_known_position ? offsets_of(array) : nullptr) {
    if (position >= offsets->size()) return {};
    return {bson::FieldIterator(array.bytes().data() + (*offsets)[position])};
  }
  bson::ArrayView::Iterator element = array.as_array().begin();
  for (; position > 0 && element != bson::ArrayView::Iterator(); --position) ++element;
  return element;
}

const std::vector<std::uint32_t>* ArrayOffsets::offsets_of(const bson::Value& array) {
  const char* const address = array.bytes().data();
  if (array.bytes().size() < least_known_bytes || (loops_ == 0 && !is_pinned(array))) return nullptr;
  const auto found = std::ranges::find(known_, address, [](const Known& known) { return known.array.bytes().data(); });
  if (found == known_.end()) {
    if (known_.size() == max_known_arrays) known_.pop_back();
    known_.insert(known_.begin(), {.array = array});
    return nullptr;
  }
  std::rotate(known_.begin(), found, found + 1);
  std::vector<std::uint32_t>& offsets = known_.front().offsets;
  if (offsets.empty()) {
    offsets.reserve(array.as_array().size());
    for (const bson::Field element : array.as_document()) offsets.push_back(element.name.data() - 1 - address);
  }
  return &offsets;
}

bool ArrayOffsets::is_pinned(bson::ValueView array) const {
  const std::less<const char*> precedes;
  return !precedes(array.bytes().data(), pinned_.data()) &&
         precedes(array.bytes().data(), pinned_.data() + pinned_.size());
}

void ArrayOffsets::forget_unpinned() {
  derived_.clear();
  std::erase_if(known_, [&](const Known& known) { return !is_pinned(known.array); });
}

}  // namespace sheaf::query
