#pragma once

#include <fmt/format.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <string>

namespace sheaf::shell {

// Writes a count with its noun, as in "1 document" and "2 documents".
inline std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

// A line on standard error that is rewritten ten times a second, if that is a terminal.
class Progress {
 public:
  explicit Progress(bool wanted = true) : shown_(wanted && isatty(STDERR_FILENO) == 1) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { erase(); }

  bool is_due() const { return shown_ && std::chrono::steady_clock::now() >= due_; }

  // Shows the progress so far. A `whole` of 0 means that the total is unknown.
  void show(std::int64_t documents, std::int64_t done = 0, std::int64_t whole = 0) {
    if (!is_due()) return;
    due_ = std::chrono::steady_clock::now() + std::chrono::milliseconds(100);
    const std::string share = whole > 0 ? fmt::format(", {}%", 100 * done / whole) : "";
    std::fprintf(stderr, "\r%s%s\x1B[K", counted(documents, "document").c_str(), share.c_str());
  }

  void erase() const {
    if (shown_) std::fputs("\r\x1B[K", stderr);
  }

 private:
  bool shown_;
  std::chrono::steady_clock::time_point due_{};
};

}  // namespace sheaf::shell
