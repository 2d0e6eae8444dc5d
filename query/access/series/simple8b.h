#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace sheaf::query {

__extension__ using Unsigned128 = unsigned __int128;

// Reads the numbers that words of 64 bits hold in MongoDB's variant of the encoding Simple-8b. The low four bits of a
// word say how many slots it has, or that it repeats the last number.
class Simple8bReader {
 public:
  // Goes on with more words, whose first may repeat the last number so far.
  void load_words(std::string_view words) { words_ = words; }

  bool has_next() const { return slots_left_ > 0 || !words_.empty(); }

  // Nothing for a slot that marks a gap. Throws BadValue for a word that is not valid.
  std::optional<Unsigned128> next();

 private:
  void start_word();

  std::string_view words_;
  std::uint64_t slots_ = 0;
  int slots_left_ = 0;
  int slot_bits_ = 0;  // 0 in a word that repeats.

  // The low bits of a slot may count trailing zeros that were taken off its number, in units of some bits.
  int zero_count_bits_ = 0;
  int zero_unit_ = 0;

  std::optional<Unsigned128> last_ = 0;
};

}  // namespace sheaf::query
