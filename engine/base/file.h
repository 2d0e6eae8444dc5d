#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace sheaf {

// An open file. Every failure throws FileStreamFailed, or OutOfDiskSpace, with the path and the system's reason.
class File {
 public:
  // `flags` are those of open(2). A new file is private to its owner.
  File(std::string path, int flags);

  // A file in `directory` that has no name, and so vanishes when it is closed or the process dies. With an empty
  // `directory` it lies in memory.
  static File temporary(const std::string& directory);

  File(File&& other) noexcept
      : path_(std::move(other.path_)),
        descriptor_(std::exchange(other.descriptor_, -1)),
        is_locked_(std::exchange(other.is_locked_, false)) {}
  File& operator=(File&&) = delete;
  ~File();

  void append(std::string_view bytes);
  void write_at(std::uint64_t offset, std::string_view bytes);
  std::size_t read_at(std::uint64_t offset, char* into, std::size_t size) const;  // Short only at the end of the file.
  void sync();

  std::int64_t size() const;
  bool has_holes() const;
  bool is_still_at_its_path() const;  // False once it has been removed, moved or replaced.
  void truncate(std::int64_t size);
  void allocate(std::int64_t offset, std::int64_t size);  // Takes the blocks from the disk, without writing them.

  // Takes a lock that lasts until the file is closed. False if another's excludes it, in this process too. A child of
  // fork() does not share it.
  enum class Sharing { Exclusive, Shared };
  bool try_lock(Sharing sharing = Sharing::Exclusive);

  // Describes a process that has the file locked, as in "process 41 (sheafd)". Empty if none can be seen.
  std::string describe_lock_holder() const;

 private:
  File() = default;
  [[noreturn]] void fail_to(std::string_view action) const;

  std::string path_;
  int descriptor_ = -1;
  bool is_locked_ = false;
};

// The bytes that the disk of `directory` can still take. Nothing if it does not say.
std::optional<std::int64_t> free_disk_space(const std::string& directory);

}  // namespace sheaf
