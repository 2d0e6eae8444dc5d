#include "engine/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstdlib>
#include <system_error>

#include "engine/fail.h"

namespace sheaf {

File::File(std::string path, int flags)
    : path_(std::move(path)), descriptor_(::open(path_.c_str(), flags | O_CLOEXEC, S_IRUSR | S_IWUSR)) {
  if (descriptor_ < 0) fail_to("open");
}

File File::temporary(const std::string& directory) {
  File file;
  file.path_ = directory + "/temporary-XXXXXX";
  file.descriptor_ = ::mkostemp(file.path_.data(), O_CLOEXEC);
  if (file.descriptor_ < 0 || ::unlink(file.path_.c_str()) != 0) file.fail_to("create");
  return file;
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

void File::append(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0) fail_to("write");
    bytes.remove_prefix(written);
  }
}

std::size_t File::read_at(std::uint64_t offset, char* into, std::size_t size) const {
  const ssize_t count = ::pread(descriptor_, into, size, static_cast<off_t>(offset));
  if (count < 0) fail_to("read");
  return count;
}

void File::sync() {
  if (::fsync(descriptor_) != 0) fail_to("sync");
}

bool File::try_lock() {
  if (::flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return true;
  if (errno != EWOULDBLOCK) fail_to("lock");
  return false;
}

void File::fail_to(std::string_view action) const {
  const ErrorCode code = errno == ENOSPC || errno == EDQUOT ? ErrorCode::OutOfDiskSpace : ErrorCode::FileStreamFailed;
  fail(code, "cannot {} {}: {}", action, path_, std::generic_category().message(errno));
}

}  // namespace sheaf
