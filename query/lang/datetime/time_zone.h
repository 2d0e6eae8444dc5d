#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "engine/bson/type.h"

namespace sheaf::query {

class ZoneRules;

// A zone of the tz database, or a fixed offset. Immutable, cheap to copy, and safe to share between threads.
class TimeZone {
 public:
  TimeZone() = default;  // The default zone is UTC.
  explicit TimeZone(std::int64_t offset_seconds) : fixed_offset_(offset_seconds) {}

  // Finds a zone by a name such as "Asia/Shanghai", or by an offset: +hh, +hhmm or +hh:mm.
  static std::optional<TimeZone> find(std::string_view name);

  bool is_utc() const { return rules_ == nullptr && fixed_offset_ == 0; }

  // Returns how many seconds local time is ahead of UTC. This function and to_utc() count seconds since 1970.
  std::int64_t offset_at(std::int64_t utc) const;

  // Converts local time to UTC by MongoDB's rules. A local time that the clocks skipped is read with the offset from
  // before the change. One that they showed twice is read with daylight saving time, the first, only if that was in
  // force at the instant `starting_from`. If the change was of another kind, it is the first west of Greenwich and the
  // second east of it.
  std::int64_t to_utc(std::int64_t local, std::int64_t starting_from = 0) const;

 private:
  const ZoneRules* rules_ = nullptr;  // Null for a fixed offset. The rules live as long as the process.
  std::int64_t fixed_offset_ = 0;
};

}  // namespace sheaf::query
