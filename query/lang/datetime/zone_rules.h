#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

namespace sheaf::query {

// The offsets that one zone of the tz database has had and will have. Immutable, and safe to share between threads.
class ZoneRules {
 public:
  struct Offset {
    std::int64_t seconds;  // Local time is UTC plus this many seconds.
    bool is_dst;           // Whether daylight saving time is in force.
  };

  // Reads the system's zoneinfo, in $TZDIR or /usr/share/zoneinfo. Only for a zone that is not there does it use the
  // rules built into ICU, which are as old as ICU's release. Null for an unknown name, which leaves nothing in memory.
  // Any text is safe as a name: no file outside that folder is looked at.
  static std::unique_ptr<const ZoneRules> load(std::string_view name);

  virtual ~ZoneRules() = default;

  virtual Offset offset_at(std::int64_t utc) const = 0;  // `utc` is in seconds since 1970.
};

}  // namespace sheaf::query
