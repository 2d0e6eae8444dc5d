#include "server/daemon/log_output.h"

#include <fcntl.h>
#include <fmt/chrono.h>
#include <unistd.h>
#include <cstdio>
#include <filesystem>

#include "engine/base/clock.h"
#include "engine/base/fail.h"

namespace sheaf::server {

LogOutput::LogOutput(std::string path) : path_(std::move(path)), descriptor_(::dup(STDERR_FILENO)) { reopen(); }

void LogOutput::reopen() const {
  if (path_.empty()) return;
  const int opened = ::open(path_.c_str(), O_WRONLY | O_APPEND | O_CREAT, S_IRUSR | S_IWUSR);
  if (opened < 0)
    fail(ErrorCode::FileStreamFailed, "cannot open {}: {}", path_, std::generic_category().message(errno));
  ::dup2(opened, descriptor_);
  ::close(opened);
}

// A path such as /dev/stdout is left alone.
void LogOutput::rotate() const {
  const std::string stamped =
      fmt::format("{}.{:%Y-%m-%dT%H-%M-%S}", path_, fmt::gmtime(static_cast<std::time_t>(wall_ms() / 1000)));
  std::string moved = stamped;
  for (int count = 2; std::filesystem::exists(moved); ++count) moved = fmt::format("{}.{}", stamped, count);
  if (std::filesystem::is_regular_file(std::filesystem::symlink_status(path_))) std::filesystem::rename(path_, moved);
  reopen();
}

void LogOutput::move_to(std::string path) {
  path_ = std::move(path);
  reopen();
}

void LogOutput::write(std::string_view line) const {
  ::dprintf(descriptor_, "%.*s\n", static_cast<int>(line.size()), line.data());
}

}  // namespace sheaf::server
