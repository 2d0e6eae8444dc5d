#include "query/access/index_entry.h"

#include <algorithm>
#include <bit>

#include "engine/base/fail.h"
#include "query/access/index_type.h"

namespace sheaf::query {

// A compound key repeats its other fields for each element of an array, so a small document could ask for gigabytes.
void IndexEntries::add(std::string key, std::string_view payload) {
  constexpr std::size_t max_bytes = std::size_t{256} << 20;
  bytes += sizeof(std::string) + key.size();
  if (bytes > max_bytes) fail(ErrorCode::BSONObjectTooLarge, "a document's index keys may take {} bytes", max_bytes);
  entries.push_back({.key = std::move(key), .payload = std::string(payload)});
}

IndexEntries entries_of(const Index& index, bson::DocumentView document, Interrupt& interrupt,
                        std::size_t other_bytes) {
  IndexEntries found{.bytes = other_bytes};
  if (index.spec().partial_filter) {
    Environment environment{.collator = index.spec().collator.get(), .interrupt = &interrupt};
    if (!index.partial_filter().matches(document, environment)) return found;
  }
  type_of(index).add_entries(index, document, found);
  for (std::uint32_t fields = index.spec().measured_fields; fields != 0; fields &= fields - 1) {
    const int field = std::countr_zero(fields);
    if (found.arrays[field] == 0) continue;
    fail(ErrorCode::IndexedMeasurementNotSingle,
         "the measurement '{}' is indexed, so it can be neither an array nor a shape other than a point",
         index.spec().paths[field]);
  }
  if (found.entries.size() < 2) return found;
  std::ranges::sort(found.entries);
  const auto repeats = std::ranges::unique(found.entries, {}, &IndexEntry::key);
  found.entries.erase(repeats.begin(), repeats.end());
  return found;
}

std::string stored_key(const Index& index, std::string key, RecordId record) {
  if (!index.is_unique()) append_big_endian(key, record);
  return key;
}

SharedBytes stored_value(const Index& index, std::string_view payload, RecordId record) {
  static const auto* const no_bytes = new std::string();  // Never destroyed: a static Client may outlive it.
  // The result has no owner, so that copying it changes no count that all threads share.
  if (!index.is_unique()) return payload.empty() ? SharedBytes(SharedBytes(), no_bytes) : share(std::string(payload));
  std::string value;
  append_big_endian(value, record);
  return share(std::move(value.append(payload)));
}

std::uint64_t stable_hash(std::string_view bytes) {
  std::uint64_t hash = 0xCBF2'9CE4'8422'2325;
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100'0000'01B3;
  return hash;
}

}  // namespace sheaf::query
