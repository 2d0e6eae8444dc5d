#pragma once

#include <algorithm>
#include <cstdint>

#include "engine/base/clock.h"

namespace sheaf::storage {

// The pause after costly work has failed. It grows from two seconds to ten minutes while the failures go on.
class Backoff {
 public:
  void note_failure() {
    const std::int64_t now_ms = steady_ms();
    delay_ms_ = std::clamp(now_ms - until_ms_ > longest_ms ? 0 : 4 * delay_ms_, shortest_ms, longest_ms);
    until_ms_ = now_ms + delay_ms_;
  }

  bool is_pausing() const { return steady_ms() < until_ms_; }
  void end_pause() { until_ms_ = std::min(until_ms_, steady_ms()); }

 private:
  static constexpr std::int64_t shortest_ms = 2000;
  static constexpr std::int64_t longest_ms = 600'000;

  std::int64_t delay_ms_ = 0;
  std::int64_t until_ms_ = 0;
};

}  // namespace sheaf::storage
