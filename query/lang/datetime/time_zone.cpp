#include "query/lang/datetime/time_zone.h"

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "query/lang/datetime/zone_rules.h"

namespace sheaf::query {
namespace {

std::optional<TimeZone> parse_offset(std::string_view text) {
  std::string digits(text.substr(1));
  if (digits.size() == 5 && digits[2] == ':') digits.erase(2, 1);
  if (digits.size() == 2) digits += "00";
  if (digits.size() != 4 || digits.find_first_not_of("0123456789") != std::string::npos) return std::nullopt;
  const int hhmm = std::stoi(digits);
  return TimeZone((text[0] == '-' ? -60 : 60) * (hhmm / 100 * 60 + hhmm % 100));
}

}  // namespace

std::optional<TimeZone> TimeZone::find(std::string_view name) {
  if (name == "UTC") return TimeZone();
  if (name.starts_with('+') || name.starts_with('-')) return parse_offset(name);

  static std::mutex mutex;
  // Guarded by mutex. Entries are never changed or removed, and a store in a static variable may use them as it closes.
  using Zones = std::map<std::string, std::unique_ptr<const ZoneRules>, std::less<>>;
  static Zones& loaded = *new Zones;
  thread_local const Zones::value_type* latest = nullptr;
  if (latest == nullptr || latest->first != name) {
    const std::lock_guard lock(mutex);
    auto entry = loaded.find(name);
    if (entry == loaded.end()) {
      std::unique_ptr<const ZoneRules> rules = ZoneRules::load(name);
      if (!rules) return std::nullopt;
      entry = loaded.emplace(name, std::move(rules)).first;
    }
    latest = &*entry;
  }
  TimeZone zone;
  zone.rules_ = latest->second.get();
  return zone;
}

std::int64_t TimeZone::offset_at(std::int64_t utc) const {
  return rules_ != nullptr ? rules_->offset_at(utc).seconds : fixed_offset_;
}

std::int64_t TimeZone::to_utc(std::int64_t local, std::int64_t starting_from) const {
  if (rules_ == nullptr) return local - fixed_offset_;
  const auto fits = [&](std::int64_t offset) { return offset_at(local - offset) == offset; };
  // Near a change, reading the local time as UTC gives the later offset east of Greenwich, and the earlier west of it.
  const ZoneRules::Offset guess = rules_->offset_at(local);
  const std::int64_t corrected = offset_at(local - guess.seconds);
  if (corrected != guess.seconds) return local - (fits(corrected) ? corrected : std::min(guess.seconds, corrected));

  // The guess fits. If it is of the wrong kind, the offset on the other side of the change may fit too.
  constexpr std::int64_t largest_change = std::int64_t{2} * 3600;
  const bool prefers_dst = rules_->offset_at(starting_from).is_dst;
  std::int64_t other = guess.seconds;
  if (prefers_dst && !guess.is_dst && guess.seconds >= 0) other = offset_at(local - guess.seconds - largest_change);
  if (!prefers_dst && guess.is_dst && guess.seconds <= 0) other = offset_at(local - guess.seconds + largest_change);
  return local - (other != guess.seconds && fits(other) ? other : guess.seconds);
}

}  // namespace sheaf::query
