#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "engine/storage/directory.h"

namespace rocksdb {
class DB;
class Env;
class Snapshot;
class WriteBatch;
}  // namespace rocksdb

// An ordered map of bytes on RocksDB. Every failure throws an Error. The Store outlives its snapshots and iterators.
namespace sheaf::storage {

// Keys from `lower` up to, and not including, `upper`.
struct KeyRange {
  static KeyRange with_prefix(const std::string& prefix);

  std::string lower;
  std::string upper;
};

enum class Direction { Forward, Backward };

enum class Medium { Disk, Memory };

// Keeps the store's content at one moment readable.
using Snapshot = std::shared_ptr<const rocksdb::Snapshot>;

// Changes that are applied together or not at all.
class Batch {
 public:
  explicit Batch(std::size_t expected_bytes = 0);
  ~Batch();

  void put(std::string_view key, std::string_view value);
  void erase(std::string_view key);
  void erase_prefix(const std::string& prefix);  // It must be shorter than Store::locality_prefix_size.

 private:
  friend class Store;

  std::unique_ptr<rocksdb::WriteBatch> changes_;
};

// Walks one range in one direction, and starts on its first key. key() and value() last until it moves.
class Iterator {
 public:
  Iterator(Iterator&&) noexcept;
  ~Iterator();

  bool valid() const { return valid_; }
  std::string_view key() const { return key_; }
  std::string_view value() const;

  void advance();
  // Going forward, to the first key at or above `boundary`. Going backward, to the last key below it.
  void seek(std::string_view boundary);

 private:
  friend class Store;
  struct State;

  explicit Iterator(std::unique_ptr<State> state);
  void read_position();

  std::unique_ptr<State> state_;
  std::string_view key_;
  bool valid_ = false;
};

// Thread-safe, except that callers serialise write().
class Store {
 public:
  // Keys that agree in this many leading bytes are expected to be written near each other.
  static constexpr std::size_t locality_prefix_size = 10;

  // A store in memory starts empty, and leaves `path` to its callers' temporary files.
  Store(const std::string& path, std::size_t block_cache_bytes, Medium medium = Medium::Disk);
  ~Store();

  const std::string& path() const { return path_; }

  Snapshot snapshot();
  std::optional<std::string> get(const Snapshot& snapshot, std::string_view key) const;
  Iterator iterate(const Snapshot& snapshot, const KeyRange& range, Direction direction) const;
  std::uint64_t approximate_size(const KeyRange& range) const;  // In bytes, on disk and in memory.

  // Returns once the operating system has the batch: it then survives the process, and sync() makes it survive the
  // machine.
  void write(Batch& batch);
  void sync();

 private:
  std::string path_;
  std::optional<Directory> directory_;    // On disk.
  std::unique_ptr<rocksdb::Env> memory_;  // Or else the files in memory.
  std::unique_ptr<rocksdb::DB> db_;
};

}  // namespace sheaf::storage
