#include "query/lang/datetime/zone_rules.h"

#include <absl/strings/ascii.h>
#include <absl/time/time.h>
#include <unicode/timezone.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

#include "engine/base/fail.h"

namespace sheaf::query {

// The static server defines this, and so has current rules on a machine with none.
[[gnu::weak]] bool load_bundled_zone(std::string_view name, absl::TimeZone& zone);

namespace {

class SystemRules final : public ZoneRules {
 public:
  explicit SystemRules(absl::TimeZone zone) : zone_(zone) {}

  Offset offset_at(std::int64_t utc) const override {
    const absl::TimeZone::CivilInfo local = zone_.At(absl::FromUnixSeconds(utc));
    return {.seconds = local.offset, .is_dst = local.is_dst};
  }

 private:
  absl::TimeZone zone_;
};

class IcuRules final : public ZoneRules {
 public:
  explicit IcuRules(const icu::UnicodeString& id) : zone_(icu::TimeZone::createTimeZone(id)) {}

  Offset offset_at(std::int64_t utc) const override {
    // ICU counts days in 32 bits. The calendar repeats every 400 years, and so do a zone's final rules.
    constexpr std::int64_t cycle = std::int64_t{146'097} * 86'400;
    if (utc > 2 * cycle) utc = cycle + utc % cycle;
    std::int32_t standard = 0;
    std::int32_t daylight = 0;
    UErrorCode status = U_ZERO_ERROR;
    zone_->getOffset(static_cast<double>(utc) * 1000, 0, standard, daylight, status);
    return {.seconds = (standard + daylight) / 1000, .is_dst = daylight != 0};
  }

 private:
  std::unique_ptr<const icu::TimeZone> zone_;
};

// Each part of a zone's name starts with a capital. That leaves out "..", absolute paths, and what the folder holds
// beside zones: "localtime", "posixrules", "right/" and the tables.
bool is_well_formed(std::string_view name) {
  constexpr std::size_t longest_name = 64;
  if (name.size() > longest_name) return false;
  bool starts_part = true;
  for (const char c : name) {
    const bool may_follow = absl::ascii_isalnum(c) || c == '_' || c == '-' || c == '+' || c == '/';
    if (starts_part ? !absl::ascii_isupper(c) : !may_follow) return false;
    starts_part = c == '/';
  }
  return !starts_part;
}

std::filesystem::path zoneinfo_folder() {
  const char* given = ::secure_getenv("TZDIR");
  return given != nullptr && *given == '/' ? given : "/usr/share/zoneinfo";
}

std::unique_ptr<const ZoneRules> load_from_system(std::string_view name) {
  if (!is_well_formed(name)) return nullptr;
  // Abseil gets an absolute path, because it gives names such as "Fixed/UTC+01:00:00" meanings of its own. And it gets
  // only a file that can be opened, because it remembers every failure for ever.
  const std::filesystem::path file = zoneinfo_folder() / name;
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(file, ignored)) return nullptr;
  if (!std::ifstream(file)) {
    fail(ErrorCode::FileStreamFailed, "cannot read the time zone {}: {}", name, std::generic_category().message(errno));
  }
  absl::TimeZone zone;
  return absl::LoadTimeZone(file.string(), &zone) ? std::make_unique<SystemRules>(zone) : nullptr;
}

// ICU also knows names from Java and System V, such as "PST", which are not in the tz database.
bool is_only_in_icu(std::string_view name) {
  constexpr std::string_view short_names = "CET EET EST GMT HST MET MST PRC ROC ROK UCT UTC WET";
  return name.starts_with("SystemV/") || (name.size() == 3 && short_names.find(name) == std::string_view::npos);
}

bool is_known_to_icu(const icu::UnicodeString& id) {
  icu::UnicodeString canonical;
  UBool is_known = 0;
  UErrorCode status = U_ZERO_ERROR;
  icu::TimeZone::getCanonicalID(id, canonical, is_known, status);
  return is_known != 0;
}

}  // namespace

std::unique_ptr<const ZoneRules> ZoneRules::load(std::string_view name) {
  if (!is_well_formed(name) || is_only_in_icu(name)) return nullptr;
  if (auto rules = load_from_system(name)) return rules;
  if (absl::TimeZone zone; load_bundled_zone != nullptr && load_bundled_zone(name, zone))
    return std::make_unique<SystemRules>(zone);

  // Some systems leave out former names such as "Asia/Calcutta", and have the zone under its present one.
  const icu::UnicodeString id = icu::UnicodeString::fromUTF8(name);
  if (!is_known_to_icu(id)) return nullptr;
  for (std::int32_t i = 0; i < icu::TimeZone::countEquivalentIDs(id); ++i) {
    std::string alias;
    if (auto rules = load_from_system(icu::TimeZone::getEquivalentID(id, i).toUTF8String(alias))) return rules;
  }
  return std::make_unique<IcuRules>(id);
}

}  // namespace sheaf::query
