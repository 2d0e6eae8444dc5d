#pragma once

#include <poll.h>
#include <pty.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <stdexcept>
#include <string>

namespace sheaf::test {

// A command line that sh runs on a pseudo-terminal.
class Terminal {
 public:
  explicit Terminal(const std::string& command) {
    const winsize size{.ws_row = 50, .ws_col = 200};
    child_ = forkpty(&descriptor_, nullptr, nullptr, &size);
    if (child_ != 0) return;
    execl("/bin/sh", "sh", "-c", command.c_str(), nullptr);
    _exit(127);
  }
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal() {
    close(descriptor_);  // It hangs up, which ends the command.
    waitpid(child_, nullptr, 0);
  }

  void type(const std::string& keys) const {
    if (write(descriptor_, keys.data(), keys.size()) < 0) throw std::runtime_error("the terminal has closed");
  }

  // Waits for the text, and returns all that was shown from the last one up to its end.
  std::string read_through(const std::string& text) {
    while (unread_.find(text) == std::string::npos) {
      pollfd watched{.fd = descriptor_, .events = POLLIN};
      std::array<char, 4096> block{};
      const ssize_t size = poll(&watched, 1, 60'000) == 1 ? read(descriptor_, block.data(), block.size()) : 0;
      if (size <= 0) throw std::runtime_error("\"" + text + "\" never came, after: " + unread_);
      unread_.append(block.data(), size);
    }
    std::string shown = unread_.substr(0, unread_.find(text) + text.size());
    unread_.erase(0, shown.size());
    return shown;
  }

  // Types a line, and returns what was shown up to the next prompt.
  std::string enter(const std::string& line) {
    type(line + "\r");
    return read_through("test> ");
  }

 private:
  int descriptor_ = -1;
  pid_t child_;
  std::string unread_;
};

}  // namespace sheaf::test
