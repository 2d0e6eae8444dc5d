#include "query/lang/datetime/time_zone.h"

#include <fmt/format.h>
#include <malloc.h>

#include <filesystem>

#include "query/lang/datetime/zone_rules.h"
#include "query/lang/expr/expression.h"
#include "tests/query/lang/match/setting.h"
#include "tests/support/temporary_directory.h"

namespace sheaf::test {
namespace {

using query::TimeZone;
using query::ZoneRules;

constexpr std::int64_t july_2025 = 1'751'347'800;
constexpr std::int64_t hour = 3600;

struct Zones : Setting {
  // The result, a date, as UTC.
  std::string utc(std::string_view name, std::string_view fields, std::string_view zone) {
    const std::string text = fmt::format(
        "{{$dateToString: {{format: '%Y-%m-%d %H:%M', date: {{{}: {{{}, timezone: '{}'}}}}}}}}", name, fields, zone);
    return std::string(parse_expression(value(text), scope)->evaluate({}, environment).as_string());
  }

  std::string read(std::string_view local, std::string_view zone) {
    return utc("$dateFromString", fmt::format("dateString: '{}'", local), zone);
  }

  std::string add_days(std::string_view start, int days, std::string_view zone) {
    return utc("$dateAdd", fmt::format("startDate: {{$toDate: '{}'}}, unit: 'day', amount: {}", start, days), zone);
  }
};

// An empty zoneinfo folder in place of the system's.
// NOLINTBEGIN(concurrency-mt-unsafe): there is one thread.
struct OwnZoneinfo {
  OwnZoneinfo() { ::setenv("TZDIR", directory.path().c_str(), 1); }
  ~OwnZoneinfo() { ::unsetenv("TZDIR"); }

  void install(const std::string& name, const std::string& system_name) const {
    const std::filesystem::path file = directory.path() + '/' + name;
    std::filesystem::create_directories(file.parent_path());
    std::filesystem::copy_file("/usr/share/zoneinfo/" + system_name, file);
  }

  TemporaryDirectory directory;
};
// NOLINTEND(concurrency-mt-unsafe)

}  // namespace

BOOST_FIXTURE_TEST_SUITE(time_zones, Zones)

BOOST_AUTO_TEST_CASE(a_zone_follows_recent_laws) {
  BOOST_TEST(TimeZone::find("America/Mexico_City")->offset_at(july_2025) == -6 * hour);
  BOOST_TEST(TimeZone::find("Asia/Almaty")->offset_at(july_2025) == 5 * hour);
}

// The expected values in these two are MongoDB's.
BOOST_AUTO_TEST_CASE(repeated_and_skipped_times_are_read_as_in_mongodb) {
  BOOST_TEST(read("2023-11-05T01:15", "America/Chicago") == "2023-11-05 07:15");
  BOOST_TEST(read("2023-10-29T02:15", "Europe/Berlin") == "2023-10-29 01:15");
  BOOST_TEST(read("2023-10-29T00:15", "Atlantic/Azores") == "2023-10-29 01:15");
  BOOST_TEST(read("2023-04-02T02:15", "Australia/Sydney") == "2023-04-01 16:15");
  BOOST_TEST(read("2023-04-02T02:15", "Australia/Hobart") == "2023-04-01 15:15");  // It began 1970 in summer time.
  BOOST_TEST(read("2007-12-09T02:45", "America/Caracas") == "2007-12-09 06:45");   // Standard time itself changed.
  BOOST_TEST(read("2014-10-26T01:15", "Europe/Moscow") == "2014-10-25 22:15");
  BOOST_TEST(read("2023-03-12T02:15", "America/Chicago") == "2023-03-12 08:15");
  BOOST_TEST(read("2023-03-26T02:15", "Europe/Berlin") == "2023-03-26 01:15");
  BOOST_TEST(utc("$dateTrunc", "date: {$toDate: '2023-11-05T12:00'}, unit: 'day'", "America/Havana") ==
             "2023-11-05 05:00");
}

BOOST_AUTO_TEST_CASE(adding_days_into_a_repeated_hour_keeps_daylight_saving_time_as_it_was) {
  BOOST_TEST(add_days("2023-11-04T06:15", 1, "America/Chicago") == "2023-11-05 06:15");
  BOOST_TEST(add_days("2023-11-06T07:15", -1, "America/Chicago") == "2023-11-05 07:15");
  BOOST_TEST(add_days("2023-10-28T00:15", 1, "Europe/Berlin") == "2023-10-29 00:15");
  BOOST_TEST(add_days("2014-10-24T21:15", 1, "Europe/Moscow") == "2014-10-25 22:15");
  BOOST_TEST(add_days("2014-10-25T21:15", 0, "Europe/Moscow") == "2014-10-25 21:15");
}

BOOST_AUTO_TEST_CASE(the_first_and_last_dates_have_an_offset) {
  const TimeZone zone = *TimeZone::find("Asia/Tokyo");
  BOOST_TEST(zone.offset_at(INT64_MAX / 1000) == 9 * hour);
  BOOST_TEST(zone.offset_at(INT64_MIN / 1000) / hour == 9);
}

BOOST_AUTO_TEST_CASE(a_name_reaches_nothing_but_a_zone) {
  using namespace std::string_view_literals;
  for (const std::string_view name :
       {""sv, "/usr/share/zoneinfo/Japan"sv, "../zoneinfo/Japan"sv, "Asia/../Japan"sv, "./Japan"sv, "Asia//Tokyo"sv,
        "Asia"sv, "Asia/"sv, "file:Japan"sv, "libc:localtime"sv, "localtime"sv, "posixrules"sv, "right/Japan"sv,
        "zone.tab"sv, "Fixed/UTC+01:00:00"sv, "Japan\0"sv, "PST"sv}) {
    BOOST_TEST(!TimeZone::find(name), name);
  }
}

BOOST_AUTO_TEST_CASE(unknown_names_take_no_memory) {
  TimeZone::find("Mars/Olympus");
  const std::size_t before = ::mallinfo2().uordblks;
  for (int i = 0; i < 20'000; ++i) TimeZone::find(fmt::format("Mars/Crater{}", i));
  BOOST_TEST(::mallinfo2().uordblks < before + 100'000);
}

BOOST_FIXTURE_TEST_CASE(a_name_that_the_system_lacks_is_found_by_an_alias_or_else_in_icu, OwnZoneinfo) {
  install("Asia/Kolkata", "Asia/Tokyo");  // Wrong on purpose, to show where the answer comes from.

  BOOST_TEST(ZoneRules::load("Asia/Calcutta")->offset_at(july_2025).seconds == 9 * hour);
  BOOST_TEST(ZoneRules::load("Europe/Berlin")->offset_at(july_2025).seconds == 2 * hour);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
