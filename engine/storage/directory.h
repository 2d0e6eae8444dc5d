#pragma once

#include <atomic>
#include <string>

#include "engine/base/file.h"
#include "engine/storage/format.h"

namespace sheaf::storage {

// A data directory, held against every other opener for as long as this object lives.
class Directory {
 public:
  // Makes `path` a data directory, private to its owner, if it is missing or empty. Otherwise it changes nothing, and
  // throws if the directory is in use, cannot be written, is not Sheaf's or has a format above `newest`. A shared
  // directory must exist, and is only read.
  explicit Directory(const std::string& path, Format newest = Format::Newest,
                     File::Sharing sharing = File::Sharing::Exclusive);

  // The Unix socket in a directory through which other processes attach to its owner.
  static constexpr std::string_view socket_name = ".sheaf.sock";
  static constexpr std::string_view marker_name = "SHEAF";

  // Throws InvalidPath unless `path` is a data directory already.
  static void require_existing(const std::string& path);

  const std::string& path() const { return path_; }

  Format format() const { return format_; }  // Any thread may ask.
  // Does nothing unless `format` is higher. It is on disk when this returns. One thread at a time may call it.
  void raise_format(Format format);

 private:
  void write_marker(Format format);

  std::string path_;
  File marker_;  // Names the format, and carries the lock.
  std::atomic<Format> format_ = Format::Original;
};

}  // namespace sheaf::storage
