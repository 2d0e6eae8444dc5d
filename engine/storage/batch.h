#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace rocksdb {
class WriteBatch;
}

namespace sheaf::storage {

// Keys that agree in this many leading bytes are expected to be written near each other.
inline constexpr std::size_t locality_prefix_size = 10;

// The size of every prefix that is erased as a whole.
inline constexpr std::size_t erased_prefix_size = 9;

// What a write does to the size of the store, which decides how full the disk may be: see Space.
enum class WriteKind {
  Adds,    // It must leave the reserve whole.
  Erases,  // It may use half of the reserve. The other half is for the compactions that free what it erased.
  Drops,   // It is small, and frees whole ranges, so it may use all of it.
};

// Stored bytes that a batch makes needless. They take room until a compaction reaches them.
struct Garbage {
  enum class Cause { Erased, Overwritten, PrefixErased };

  Cause cause;
  std::string_view group;  // A prefix whose garbage is counted together.
  std::string_view first_key;
  std::string_view last_key;
  std::int64_t bytes;  // Unknown for a whole prefix.
};

// Changes that are applied together or not at all.
class Batch {
 public:
  explicit Batch(std::size_t expected_bytes = 0);
  ~Batch();

  void put(std::string_view key, std::string_view value);
  void patch(std::string_view key, std::string_view patch);  // Made from the key's present value: see patch.h.
  void erase(std::string_view key);
  // No key under the prefix may be written again, or scanned at a later snapshot: see Iterator. It outlives the batch.
  void erase_prefix(const std::string& prefix);

  // Calls come in key order, and the key, which starts with `group`, outlives the batch.
  void note_garbage(Garbage::Cause cause, std::string_view group, std::string_view key, std::size_t bytes);

  std::size_t size() const;  // In bytes.

  // For Store::admit().
  WriteKind kind = WriteKind::Adds;
  std::size_t bytes_to_come = 0;  // Of what is added between that and Store::write().

 private:
  friend class RocksInstance;

  rocksdb::WriteBatch& with_room_for(std::size_t bytes);

  std::unique_ptr<rocksdb::WriteBatch> changes_;
  std::vector<Garbage> garbage_;
};

}  // namespace sheaf::storage
