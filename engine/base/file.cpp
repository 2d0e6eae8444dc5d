#include "engine/base/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <system_error>

#include "engine/base/fail.h"
#include "engine/base/fork.h"

namespace sheaf {

File::File(std::string path, int flags)
    : path_(std::move(path)), descriptor_(::open(path_.c_str(), flags | O_CLOEXEC, S_IRUSR | S_IWUSR)) {
  if (descriptor_ < 0) fail_to("open");
}

File File::temporary(const std::string& directory) {
  File file;
  file.path_ = directory + "/temporary-XXXXXX";
  if (directory.empty()) {
    file.descriptor_ = ::memfd_create("sheaf", MFD_CLOEXEC);
    if (file.descriptor_ < 0) file.fail_to("create");
    return file;
  }
  file.descriptor_ = ::mkostemp(file.path_.data(), O_CLOEXEC);
  if (file.descriptor_ < 0 || ::unlink(file.path_.c_str()) != 0) file.fail_to("create");
  return file;
}

// The explicit unlock also frees a lock whose descriptor a new child has not closed yet.
File::~File() {
  if (is_locked_) {
    ::flock(descriptor_, LOCK_UN);
    stop_closing_in_children(descriptor_);
  }
  if (descriptor_ >= 0) ::close(descriptor_);
}

void File::append(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0) fail_to("write");
    bytes.remove_prefix(written);
  }
}

void File::write_at(std::uint64_t offset, std::string_view bytes) {
  if (::lseek(descriptor_, static_cast<off_t>(offset), SEEK_SET) < 0) fail_to("write");
  append(bytes);
}

std::size_t File::read_at(std::uint64_t offset, char* into, std::size_t size) const {
  const ssize_t count = ::pread(descriptor_, into, size, static_cast<off_t>(offset));
  if (count < 0) fail_to("read");
  return count;
}

void File::sync() {
  if (::fsync(descriptor_) != 0) fail_to("sync");
}

std::int64_t File::size() const {
  struct stat facts{};
  if (::fstat(descriptor_, &facts) != 0) fail_to("measure");
  return facts.st_size;
}

bool File::has_holes() const {
  struct stat facts{};
  if (::fstat(descriptor_, &facts) != 0) fail_to("measure");
  return facts.st_blocks * S_BLKSIZE < facts.st_size;
}

void File::truncate(std::int64_t size) {
  if (::ftruncate(descriptor_, size) != 0) fail_to("shorten");
}

void File::allocate(std::int64_t offset, std::int64_t size) {
  errno = ::posix_fallocate(descriptor_, offset, size);
  if (errno != 0) fail_to("extend");
}

bool File::is_still_at_its_path() const {
  struct stat held{};
  struct stat named{};
  return ::fstat(descriptor_, &held) == 0 && ::stat(path_.c_str(), &named) == 0 && held.st_dev == named.st_dev &&
         held.st_ino == named.st_ino;
}

bool File::try_lock(Sharing sharing) {
  is_locked_ = ::flock(descriptor_, (sharing == Sharing::Shared ? LOCK_SH : LOCK_EX) | LOCK_NB) == 0;
  if (!is_locked_ && errno != EWOULDBLOCK) fail_to("lock");
  if (is_locked_) close_in_children(descriptor_);
  return is_locked_;
}

// A line of /proc/locks reads "1: FLOCK  ADVISORY  WRITE 41 fe:00:1234 0 EOF", with the process and then the inode.
std::string File::describe_lock_holder() const {
  struct stat status{};
  if (::fstat(descriptor_, &status) != 0) return {};
  std::ifstream locks("/proc/locks");
  for (std::string line; std::getline(locks, line);) {
    std::string kind, process, file, skipped;  // NOLINT(readability-isolate-declaration)
    std::istringstream(line) >> skipped >> kind >> skipped >> skipped >> process >> file;
    if (kind != "FLOCK" || !file.ends_with(fmt::format(":{}", status.st_ino))) continue;
    if (process == std::to_string(::getpid())) return "this process";
    std::string name;
    if (std::getline(std::ifstream("/proc/" + process + "/comm"), name))
      return fmt::format("process {} ({})", process, name);
  }
  return {};
}

void File::fail_to(std::string_view action) const {
  const ErrorCode code = errno == ENOSPC || errno == EDQUOT ? ErrorCode::OutOfDiskSpace : ErrorCode::FileStreamFailed;
  fail(code, "cannot {} {}: {}", action, path_, std::generic_category().message(errno));
}

std::optional<std::int64_t> free_disk_space(const std::string& directory) {
  struct statvfs disk{};
  if (::statvfs(directory.c_str(), &disk) != 0 || disk.f_blocks == 0) return std::nullopt;
  return static_cast<std::int64_t>(disk.f_bavail * disk.f_frsize);
}

}  // namespace sheaf
