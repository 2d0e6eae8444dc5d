#include "server/daemon/process.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <tuple>
#include <utility>

#include "engine/base/fail.h"

namespace sheaf::server {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_for_errno(std::string_view action) {
  fail(ErrorCode::OperationFailed, "cannot {}: {}", action, std::generic_category().message(errno));
}

// A process may end, or be another user's, while it is looked at. It then has no entries.
template <class Test>
bool any_entry(const fs::path& folder, Test test) {
  std::error_code gone;
  for (fs::directory_iterator entry(folder, gone); entry != fs::directory_iterator(); entry.increment(gone)) {
    if (test(entry->path())) return true;
  }
  return false;
}

bool is_server_of(const fs::path& process, const fs::path& marker) {
  const auto is_main_thread = [](const fs::path& thread) {
    std::string name;
    return std::getline(std::ifstream(thread / "comm"), name) && name == main_thread_name;
  };
  // A descriptor that holds the lock says so, unlike one with which another sheafd is trying to get it.
  const auto holds_lock = [&](const fs::path& descriptor) {
    std::error_code gone;
    if (!fs::equivalent(descriptor, marker, gone)) return false;
    std::string details;
    std::getline(std::ifstream(process / "fdinfo" / descriptor.filename()), details, '\0');
    return details.find("FLOCK") != std::string::npos;
  };
  return any_entry(process / "task", is_main_thread) && any_entry(process / "fd", holds_lock);
}

}  // namespace

std::optional<int> Background::fork() {
  int ends[2];
  if (::pipe2(ends, O_CLOEXEC) != 0) fail_for_errno("fork");
  const pid_t child = ::fork();
  if (child < 0) fail_for_errno("fork");
  ::close(ends[child == 0 ? 0 : 1]);
  if (child == 0) {
    ready_pipe_ = ends[1];
    return std::nullopt;
  }
  if (char ready = 0; TEMP_FAILURE_RETRY(::read(ends[0], &ready, 1)) == 1) return 0;
  int status = 0;
  ::waitpid(child, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}

void Background::announce_ready() {
  if (ready_pipe_ < 0) return;
  ::setsid();
  const int nowhere = ::open("/dev/null", O_RDWR);
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) ::dup2(nowhere, standard);
  ::close(nowhere);
  std::ignore = ::write(ready_pipe_, "", 1);
  ::close(std::exchange(ready_pipe_, -1));
}

PidFile::PidFile(std::string path) : path_(std::move(path)) {
  if (!path_.empty() && !(std::ofstream(path_) << ::getpid() << '\n' << std::flush)) fail_for_errno("write " + path_);
}

PidFile::~PidFile() {
  if (!path_.empty()) ::unlink(path_.c_str());
}

void stop_server_of(const std::string& directory) {
  const fs::path marker = fs::path(directory) / "SHEAF";
  pid_t server = 0;
  any_entry("/proc", [&](const fs::path& process) {
    const std::string name = process.filename();
    if (name.find_first_not_of("0123456789") == std::string::npos && is_server_of(process, marker))
      server = std::stoi(name);
    return server != 0;
  });
  if (server == 0) fail(ErrorCode::OperationFailed, "no sheafd that this user can stop is serving {}", directory);
  const int lock = ::open(marker.c_str(), O_RDONLY | O_CLOEXEC);
  if (lock < 0 || ::kill(server, SIGTERM) != 0) fail_for_errno("stop the server");
  TEMP_FAILURE_RETRY(::flock(lock, LOCK_SH));
  ::close(lock);
}

}  // namespace sheaf::server
