#pragma once

#include <string>

#include "engine/file.h"

namespace sheaf::storage {

// The version of everything that Sheaf stores: keys, values and system records.
inline constexpr int format_version = 1;

// A data directory, held against every other opener for as long as this object lives.
class Directory {
 public:
  // Makes `path` a data directory, private to its owner, if it is missing or empty. Otherwise it changes nothing, and
  // throws if the directory is in use, cannot be written, is not Sheaf's or has a newer format.
  explicit Directory(const std::string& path);

  // Throws InvalidPath unless `path` is a data directory already.
  static void require_existing(const std::string& path);

  const std::string& path() const { return path_; }

 private:
  std::string path_;
  File marker_;  // Names the format, and carries the lock.
};

}  // namespace sheaf::storage
