#include "query/catalog/seen_keys.h"

#include <algorithm>

#include "txn/transaction.h"

namespace sheaf::query {
namespace {

// With these, a full layer takes one key in 150 for a known one.
constexpr std::size_t hashes_per_word = 4;
constexpr int bits_per_hash = 5;

constexpr std::size_t first_layer_words = 128;
constexpr std::size_t layer_growth = 4;

// An index whose first keys have all ascended can do without a filter.
constexpr std::size_t keys_to_show_ascent = 2048;

std::uint64_t bits_of_hash(std::uint64_t hash) {
  std::uint64_t bits = 0;
  for (int bit = 1; bit <= bits_per_hash; ++bit) bits |= std::uint64_t{1} << (hash >> (64 - 6 * bit) & 63);
  return bits;
}

std::string highest_key(const Index& index, txn::Transaction& reader) {
  const txn::Transaction::Unrecorded unrecorded(reader);
  txn::Scan entries = reader.scan(storage::KeyRange::with_prefix(index.prefix()), storage::Direction::Backward);
  return entries.next() ? std::string(entries.key()) : std::string();
}

}  // namespace

bool GrowingFilter::may_contain(std::uint64_t hash) const {
  const std::uint64_t bits = bits_of_hash(hash);
  return std::ranges::any_of(layers_,
                             [&](const auto& layer) { return (layer[hash & (layer.size() - 1)] & bits) == bits; });
}

bool GrowingFilter::try_add(std::uint64_t hash) {
  if (size_ == bytes_ / sizeof(std::uint64_t) * hashes_per_word) {
    const std::size_t words = layers_.empty() ? first_layer_words : layer_growth * layers_.back().size();
    if (pool_.used() + words * sizeof(std::uint64_t) > pool_.capacity()) return false;
    layers_.emplace_back(words);
    pool_.take(words * sizeof(std::uint64_t));
    bytes_ += words * sizeof(std::uint64_t);
  }
  std::vector<std::uint64_t>& layer = layers_.back();
  layer[hash & (layer.size() - 1)] |= bits_of_hash(hash);
  ++size_;
  return true;
}

bool SeenKeys::note_and_tell_if_new(const std::string& key, const Index& index, txn::Transaction& writer) {
  Lock lock(mutex_);
  if (!by_index_id_.contains(index.id())) {
    lock.unlock();
    std::string highest = highest_key(index, writer);
    lock.lock();
    const auto [loaded, is_first] = by_index_id_.try_emplace(index.id());
    if (is_first && highest.empty()) loaded->second.all.emplace(writer.engine().filter_memory());
    if (is_first) loaded->second.highest = std::move(highest);
  }

  auto& [highest, all, have_ascended] = by_index_id_.at(index.id());
  const bool is_highest = key > highest;
  if (is_highest) highest = key;
  have_ascended = have_ascended && is_highest;
  if (!all) return is_highest;
  const std::uint64_t hash = std::hash<std::string>()(key);
  if (!is_highest && all->may_contain(hash)) return false;
  if (!all->try_add(hash) || (have_ascended && all->size() == keys_to_show_ascent)) all.reset();
  return true;
}

}  // namespace sheaf::query
