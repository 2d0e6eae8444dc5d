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

constexpr std::string_view marker_name = "SHEAF";
constexpr std::string_view marker_opening = "Sheaf format ";

// A fresh volume has lost+found, and tools leave files such as .gitkeep.
bool has_content(const std::string& path) {
  return std::any_of(fs::directory_iterator(path), fs::directory_iterator(), [](const fs::directory_entry& entry) {
    const fs::path name = entry.path().filename();
    return name != marker_name && name != "lost+found" && !name.native().starts_with('.');
  });
}

File open_marker(const std::string& path) try {
  if (fs::exists(path) && !fs::is_directory(path)) fail(ErrorCode::InvalidPath, "{} is not a directory", path);
  fs::create_directories(path);
  if (::access(path.c_str(), W_OK) != 0) {
    fail(ErrorCode::FileStreamFailed, "the data directory {} is not writable: {}", path,
         std::generic_category().message(errno));
  }
  const fs::path marker = fs::path(path) / marker_name;
  if (!fs::exists(marker) && has_content(path)) {
    fail(ErrorCode::UnsupportedFormat, "{} is not a Sheaf data directory, and it is not empty: choose another", path);
  }
  return {marker, O_RDWR | O_CREAT};
} catch (const fs::filesystem_error& error) {
  fail(ErrorCode::FileStreamFailed, "cannot use the data directory {}: {}", path, error.code().message());
}

Format read_format(std::string_view marker, Format newest, const std::string& path) {
  int version = 0;
  if (marker.starts_with(marker_opening)) {
    std::from_chars(marker.begin() + marker_opening.size(), marker.end(), version);
  }
  if (version < 1) {
    fail(ErrorCode::UnsupportedFormat, "{} is not a Sheaf data directory: its {} file names no format", path,
         marker_name);
  }
  if (Format{version} > newest) {
    fail(ErrorCode::UnsupportedFormat, "{} has format {}, and this Sheaf reads up to format {}: use a newer Sheaf",
         path, version, static_cast<int>(newest));
  }
  return Format{version};
}

}  // namespace

Directory::Directory(const std::string& path, Format newest) : path_(path), marker_(open_marker(path)) {
  if (!marker_.try_lock()) fail(ErrorCode::DBPathInUse, "the data directory {} is in use by another Sheaf", path);
  char text[64];
  const std::size_t size = marker_.read_at(0, text, sizeof text);
  if (size > 0 || has_content(path)) {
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
