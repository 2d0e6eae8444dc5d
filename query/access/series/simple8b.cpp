#include "query/access/series/simple8b.h"

#include "engine/base/bytes.h"
#include "engine/base/fail.h"

namespace sheaf::query {
namespace {

constexpr int slots_by_selector[] = {0, 60, 30, 20, 15, 12, 10, 8, 7, 6, 5, 4, 3, 2, 1};
constexpr int repeating_selector = 15;
constexpr int repeats_per_count = 120;

}  // namespace

// The selectors 7 and 8 leave four bits over, which choose among further layouts.
void Simple8bReader::start_word() {
  const auto word = load<std::uint64_t>(words_.data());
  words_.remove_prefix(sizeof word);
  const int selector = static_cast<int>(word & 15);
  const int extension = static_cast<int>(word >> 4 & 15);
  slot_bits_ = zero_count_bits_ = zero_unit_ = 0;
  if (selector == repeating_selector) {
    slots_left_ = (extension + 1) * repeats_per_count;
    return;
  }
  const bool is_extended = selector == 7 || selector == 8;
  slots_left_ = slots_by_selector[selector];
  if (is_extended && extension > 0) {
    const bool has_long_counts = selector == 8 && extension > 7;
    slots_left_ = (selector == 7 ? 10 : has_long_counts ? 14 : 8) - extension;
    zero_count_bits_ = has_long_counts ? 5 : 4;
    zero_unit_ = selector == 7 ? 1 : 4;
  }
  if (slots_left_ <= 0) fail(ErrorCode::BadValue, "a bucket's column has a word of an unknown kind");
  slots_ = word >> (is_extended ? 8 : 4);
  slot_bits_ = (is_extended ? 56 : 60) / slots_left_;
}

std::optional<Unsigned128> Simple8bReader::next() {
  if (slots_left_ == 0) start_word();
  --slots_left_;
  if (slot_bits_ == 0) return last_;
  const std::uint64_t all_ones = (std::uint64_t{1} << slot_bits_) - 1;
  const std::uint64_t slot = slots_ & all_ones;
  slots_ >>= slot_bits_;
  if (slot == all_ones) return last_ = std::nullopt;
  const std::uint64_t zeros = slot & ((std::uint64_t{1} << zero_count_bits_) - 1);
  return last_ = Unsigned128{slot >> zero_count_bits_} << zeros * zero_unit_;
}

}  // namespace sheaf::query
