#include "query/exec/join/join_table.h"

#include <algorithm>
#include <numeric>

namespace sheaf::query {
namespace {

constexpr std::size_t entries_per_bucket = 8;

std::uint64_t hash_of(std::string_view key) { return std::hash<std::string_view>()(key); }

}  // namespace

JoinTable::JoinTable(QueryContext& context)
    : documents_(context), unsorted_(std::make_unique<Sorter>(context)), entries_(context) {}

void JoinTable::add(bson::DocumentView document, std::span<const std::string> keys) {
  char offset[sizeof(std::uint64_t)];
  store(offset, documents_.append(document.bytes()));
  ++document_count_;
  entry_count_ += keys.size();
  for (const std::string& key : keys) {
    std::string hash;
    append_big_endian(hash, hash_of(key));
    unsorted_->add(hash, {offset, sizeof offset});
  }
}

std::size_t JoinTable::bucket_of(std::uint64_t hash) const {
  return ((hash >> 32) * (entry_count_ / entries_per_bucket + 1)) >> 32;
}

void JoinTable::finish() {
  for (std::uint64_t count = 0; const std::optional<Sorter::Pair> pair = unsorted_->next(); ++count) {
    const Entry entry{.hash = load_big_endian<std::uint64_t>(pair->key.data()),
                      .offset = load<std::uint64_t>(pair->value.data())};
    bucket_starts_.resize(bucket_of(entry.hash) + 1, count);
    char bytes[sizeof entry];
    store(bytes, entry);
    entries_.append({bytes, sizeof bytes});
  }
  bucket_starts_.resize(bucket_of(UINT64_MAX) + 2, entry_count_);
  unsorted_.reset();
}

void JoinTable::find_offsets(std::uint64_t hash, std::vector<std::uint64_t>& offsets) const {
  constexpr std::size_t usual_most = 4 * entries_per_bucket;
  Spool::Reader reader(entries_, usual_most * sizeof(Entry));
  const auto entry_at = [&](std::uint64_t at) {
    return load<Entry>(reader.read(at * sizeof(Entry), sizeof(Entry)).data());
  };
  const std::size_t bucket = bucket_of(hash);
  const std::uint64_t end = bucket_starts_[bucket + 1];
  std::uint64_t at = bucket_starts_[bucket];
  // A key that many documents have must not slow the others in its bucket.
  for (std::uint64_t last = end; last - at > usual_most;) {
    const std::uint64_t middle = std::midpoint(at, last);
    (entry_at(middle).hash < hash ? at : last) = middle;
  }
  for (; at < end; ++at) {
    const Entry entry = entry_at(at);
    if (entry.hash > hash) break;
    if (entry.hash == hash) offsets.push_back(entry.offset);
  }
}

DocumentSource JoinTable::find(std::span<const std::string> keys) const {
  std::vector<std::uint64_t> offsets;
  for (const std::string& key : keys) find_offsets(hash_of(key), offsets);
  std::ranges::sort(offsets, std::greater());
  offsets.erase(std::unique(offsets.begin(), offsets.end()), offsets.end());
  // Enough for most documents in one read. Copying much more would cost as much as the read itself.
  const std::size_t read_ahead =
      std::min<std::size_t>(2 * documents_.size() / (document_count_ + 1), Spool::Reader::sequential);
  return [offsets = std::move(offsets), reader = Spool::Reader(documents_, read_ahead)]() mutable {
    if (offsets.empty()) return std::optional<bson::DocumentView>();
    const std::uint64_t offset = offsets.back();
    offsets.pop_back();
    return std::optional(reader.document_at(offset));
  };
}

}  // namespace sheaf::query
