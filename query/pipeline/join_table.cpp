#include "query/pipeline/join_table.h"

#include <algorithm>

#include "query/pipeline/pipeline.h"

namespace sheaf::query {
namespace {

constexpr std::size_t entries_per_block = 32;
constexpr std::size_t document_read_ahead = 1024;

std::uint64_t hash_of(std::string_view key) { return std::hash<std::string_view>()(key); }

}  // namespace

JoinTable::JoinTable(Context& context)
    : documents_(context), unsorted_(std::make_unique<Sorter>(context)), entries_(context) {}

void JoinTable::add(bson::DocumentView document, std::span<const std::string> keys) {
  char offset[sizeof(std::uint64_t)];
  store(offset, documents_.append(document.bytes()));
  for (const std::string& key : keys) {
    std::string hash;
    append_big_endian(hash, hash_of(key));
    unsorted_->add(hash, {offset, sizeof offset});
  }
}

void JoinTable::finish() {
  for (std::size_t count = 0; const std::optional<Sorter::Pair> pair = unsorted_->next(); ++count) {
    const Entry entry{.hash = load_big_endian<std::uint64_t>(pair->key.data()),
                      .offset = load<std::uint64_t>(pair->value.data())};
    if (count % entries_per_block == 0) first_hashes_.push_back(entry.hash);
    char bytes[sizeof entry];
    store(bytes, entry);
    entries_.append({bytes, sizeof bytes});
  }
  unsorted_.reset();
}

void JoinTable::find_offsets(std::uint64_t hash, std::vector<std::uint64_t>& offsets) const {
  constexpr std::size_t block_size = entries_per_block * sizeof(Entry);
  // The block before the first that starts with the hash may end with it.
  const std::size_t blocks_below = std::ranges::lower_bound(first_hashes_, hash) - first_hashes_.begin();
  Spool::Reader reader(entries_, 2 * block_size);
  for (std::uint64_t at = (std::max<std::size_t>(blocks_below, 1) - 1) * block_size; at < entries_.size();
       at += sizeof(Entry)) {
    const auto entry = load<Entry>(reader.read(at, sizeof(Entry)).data());
    if (entry.hash > hash) break;
    if (entry.hash == hash) offsets.push_back(entry.offset);
  }
}

StagePtr JoinTable::find(std::span<const std::string> keys) const {
  std::vector<std::uint64_t> offsets;
  for (const std::string& key : keys) find_offsets(hash_of(key), offsets);
  std::ranges::sort(offsets, std::greater());
  offsets.erase(std::unique(offsets.begin(), offsets.end()), offsets.end());
  return make_stage([offsets = std::move(offsets), reader = Spool::Reader(documents_, document_read_ahead)]() mutable {
    if (offsets.empty()) return std::optional<bson::DocumentView>();
    const std::uint64_t offset = offsets.back();
    offsets.pop_back();
    return std::optional(reader.document_at(offset));
  });
}

}  // namespace sheaf::query
