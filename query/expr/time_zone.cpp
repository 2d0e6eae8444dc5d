#include "query/expr/time_zone.h"

#include <unicode/timezone.h>

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <string>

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

// ICU also knows names from Java and System V, such as "PST", which are not in the tz database.
bool is_only_in_icu(std::string_view name) {
  constexpr std::string_view short_names = "CET EET EST GMT HST MET MST PRC ROC ROK UCT UTC WET";
  return name.starts_with("SystemV/") || (name.size() == 3 && short_names.find(name) == std::string_view::npos);
}

std::unique_ptr<icu::TimeZone> load_zone(std::string_view name) {
  constexpr std::size_t longest_name = 64;
  if (name.size() > longest_name || name.find('\0') != std::string_view::npos || is_only_in_icu(name)) return nullptr;
  const icu::UnicodeString id = icu::UnicodeString::fromUTF8(name);
  icu::UnicodeString canonical;
  UBool is_known = 0;
  UErrorCode status = U_ZERO_ERROR;
  icu::TimeZone::getCanonicalID(id, canonical, is_known, status);
  return std::unique_ptr<icu::TimeZone>(is_known != 0 ? icu::TimeZone::createTimeZone(id) : nullptr);
}

}  // namespace

struct TimeZone::Rules {
  std::unique_ptr<const icu::TimeZone> zone;
};

std::optional<TimeZone> TimeZone::find(std::string_view name) {
  if (name == "UTC") return TimeZone();
  if (name.starts_with('+') || name.starts_with('-')) return parse_offset(name);

  static std::mutex mutex;
  static std::map<std::string, Rules, std::less<>> loaded;  // Guarded by mutex. Entries are never changed or removed.
  thread_local const decltype(loaded)::value_type* latest = nullptr;
  if (latest == nullptr || latest->first != name) {
    const std::lock_guard lock(mutex);
    auto entry = loaded.find(name);
    if (entry == loaded.end()) {
      std::unique_ptr<icu::TimeZone> zone = load_zone(name);
      if (!zone) return std::nullopt;
      entry = loaded.emplace(name, Rules{std::move(zone)}).first;
    }
    latest = &*entry;
  }
  TimeZone zone;
  zone.rules_ = &latest->second;
  return zone;
}

std::int64_t TimeZone::offset_at(std::int64_t utc) const {
  if (rules_ == nullptr) return fixed_offset_;
  // ICU counts days in 32 bits. The calendar repeats every 400 years, and so do a zone's final rules.
  constexpr std::int64_t cycle = std::int64_t{146'097} * 86'400;
  if (utc > 2 * cycle) utc = cycle + utc % cycle;
  std::int32_t standard = 0;
  std::int32_t daylight = 0;
  UErrorCode status = U_ZERO_ERROR;
  rules_->zone->getOffset(static_cast<double>(utc) * 1000, 0, standard, daylight, status);
  return (standard + daylight) / 1000;
}

std::int64_t TimeZone::to_utc(std::int64_t local) const {
  const std::int64_t guess = offset_at(local);
  const std::int64_t corrected = offset_at(local - guess);
  if (guess == corrected || offset_at(local - corrected) == corrected) return local - corrected;
  return local - std::min(guess, corrected);
}

}  // namespace sheaf::query
