#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "tools/shell/interrupt.h"

namespace sheaf::shell {

// Standard input, with a view of what has arrived and is still unread. That is how a pasted `.sort(...)` line joins the
// complete statement above it, without a typed statement having to wait for the next.
class StandardInput {
 public:
  explicit StandardInput(const InterruptSignal& interrupt) : interrupt_(interrupt) {}

  // Both return nothing at the end of the input, or after Ctrl-C.
  std::optional<char> read_byte();
  std::optional<std::string> read_line();

  // Returns what has arrived and is still unread. It never waits.
  std::string_view ahead();
  // Forgets what has arrived, as the terminal does on Ctrl-C.
  void discard();

 private:
  bool fill(int wait_ms);

  const InterruptSignal& interrupt_;
  std::string buffer_;
  std::size_t next_ = 0;
  bool after_return_ = false;  // Whether read_line's last byte was a carriage return.
};

}  // namespace sheaf::shell
