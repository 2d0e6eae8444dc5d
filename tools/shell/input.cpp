#include "tools/shell/input.h"

#include <unistd.h>

#include <array>
#include <utility>

namespace sheaf::shell {

bool StandardInput::fill(int wait_ms) {
  if (!interrupt_.wait(STDIN_FILENO, wait_ms)) return false;
  std::array<char, 16384> block{};
  const ssize_t size = read(STDIN_FILENO, block.data(), block.size());
  if (size <= 0) return false;
  buffer_.erase(0, next_).append(block.data(), size);
  next_ = 0;
  return true;
}

std::optional<char> StandardInput::read_byte() {
  if (next_ == buffer_.size() && !fill(-1)) return std::nullopt;
  return buffer_[next_++];
}

std::optional<std::string> StandardInput::read_line() {
  std::string line;
  while (const std::optional<char> byte = read_byte()) {
    const bool ends_crlf = std::exchange(after_return_, *byte == '\r') && *byte == '\n';
    if (ends_crlf) continue;
    if (*byte == '\n' || *byte == '\r') return line;
    line += *byte;
  }
  return line.empty() ? std::nullopt : std::optional(line);
}

std::string_view StandardInput::ahead() {
  constexpr std::size_t reach = 1024;
  if (buffer_.size() - next_ < reach) fill(0);
  return std::string_view(buffer_).substr(next_, reach);
}

void StandardInput::discard() { next_ = buffer_.size(); }

}  // namespace sheaf::shell
