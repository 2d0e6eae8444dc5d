#include "engine/storage/directory.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "engine/base/fail.h"

namespace sheaf::storage {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view marker_opening = "Sheaf format ";

// A fresh volume has lost+found, and tools leave files such as .gitkeep.
bool has_content(const std::string& path) {
  return std::any_of(fs::directory_iterator(path), fs::directory_iterator(), [](const fs::directory_entry& entry) {
    const fs::path name = entry.path().filename();
    return name != Directory::marker_name && name != "lost+found" && !name.native().starts_with('.');
  });
}

File open_marker(const std::string& path) try {
  if (fs::exists(path) && !fs::is_directory(path)) fail(ErrorCode::InvalidPath, "{} is not a directory", path);
  fs::create_directories(path);
  if (::access(path.c_str(), W_OK) != 0) {
    fail(ErrorCode::FileStreamFailed, "the data directory {} is not writable: {}", path,
         std::generic_category().message(errno));
  }
  const fs::path marker = fs::path(path) / Directory::marker_name;
  if (!fs::exists(marker) && has_content(path)) {
    fail(ErrorCode::UnsupportedFormat, "{} is not a Sheaf data directory, and it is not empty: choose another", path);
  }
  return {marker, O_RDWR | O_CREAT};
} catch (const fs::filesystem_error& error) {
  fail(ErrorCode::FileStreamFailed, "cannot use the data directory {}: {}", path, error.code().message());
}

File open_marker_to_read(const std::string& path) {
  Directory::require_existing(path);
  return {fs::path(path) / Directory::marker_name, O_RDONLY};
}

[[noreturn]] void fail_as_in_use(const std::string& path, File& marker) {
  const std::string described = marker.describe_lock_holder();
  const std::string holder = described.empty() ? "another process" : described;
  if (marker.try_lock(File::Sharing::Shared))
    fail(ErrorCode::DBPathInUse, "the data directory {} is in use by {}, which only reads it: wait until that ends",
         path, holder);
  std::error_code unreadable;
  const bool allows_attach = fs::is_socket(fs::path(path) / Directory::socket_name, unreadable);
  fail(ErrorCode::DBPathInUse,
       "the data directory {} is in use by {}. {} with the shell `sheaf`, or with sheaf::attach", path, holder,
       allows_attach ? "Attach to it" : "Once its owner calls sheaf::allow_attach, others can attach to it");
}

Format read_format(std::string_view marker, Format newest, const std::string& path) {
  int version = 0;
  if (marker.starts_with(marker_opening)) {
    std::from_chars(marker.begin() + marker_opening.size(), marker.end(), version);
  }
  if (version < 1) {
    fail(ErrorCode::UnsupportedFormat, "{} is not a Sheaf data directory: its {} file names no format", path,
         Directory::marker_name);
  }
  if (Format{version} > newest) {
    fail(ErrorCode::UnsupportedFormat, "{} has format {}, and this Sheaf reads up to format {}: use a newer Sheaf",
         path, version, static_cast<int>(newest));
  }
  return Format{version};
}

}  // namespace

Directory::Directory(const std::string& path, Format newest, File::Sharing sharing)
    : path_(path), marker_(sharing == File::Sharing::Shared ? open_marker_to_read(path) : open_marker(path)) {
  if (!marker_.try_lock(sharing)) fail_as_in_use(path, marker_);
  char text[64];
  const std::size_t size = marker_.read_at(0, text, sizeof text);
  if (size > 0 || has_content(path) || sharing == File::Sharing::Shared) {
    format_ = read_format({text, size}, newest, path);
    return;
  }
  if (::chmod(path.c_str(), S_IRWXU) != 0) {
    fail(ErrorCode::FileStreamFailed, "cannot make {} private ({}): name a new directory inside it", path,
         std::generic_category().message(errno));
  }
  write_marker(Format::Original);
  File(path, O_RDONLY).sync();
  File(path + "/..", O_RDONLY).sync();
}

void Directory::raise_format(Format format) {
  if (format > format_) write_marker(format);
}

// In place, because the lock belongs to this very file. The line lies in one sector, so a power cut leaves the old one
// or the new.
void Directory::write_marker(Format format) {
  marker_.write_at(0, fmt::format("{}{}\n", marker_opening, static_cast<int>(format)));
  marker_.sync();
  format_ = format;
}

void Directory::require_existing(const std::string& path) {
  std::error_code unreadable;
  if (fs::exists(fs::path(path) / marker_name, unreadable)) return;
  fail(ErrorCode::InvalidPath, "{} is not a Sheaf data directory", path);
}

}  // namespace sheaf::storage
