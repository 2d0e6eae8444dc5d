#pragma once

#include <optional>
#include <string>

// sheafd as a process in the background: --fork, --pidfilepath and --shutdown.
namespace sheaf::server {

inline constexpr const char* main_thread_name = "sheafd";  // --shutdown knows a server by it.

class Background {
 public:
  // Forks, so no thread may have started. The child gets nothing. The parent waits, and gets the status to exit with:
  // 0 once the child is ready, or else the child's own.
  std::optional<int> fork();

  // In the child, it leaves the terminal and releases the parent. Without a fork it does nothing.
  void announce_ready();

 private:
  int ready_pipe_ = -1;
};

// Holds the process id for as long as this object lives. With an empty path it does nothing.
class PidFile {
 public:
  explicit PidFile(std::string path);
  PidFile(const PidFile&) = delete;
  PidFile& operator=(const PidFile&) = delete;
  ~PidFile();

 private:
  const std::string path_;
};

// Sends SIGTERM to the sheafd that has the directory open, and returns once it has closed it. Throws if none has.
void stop_server_of(const std::string& directory);

}  // namespace sheaf::server
