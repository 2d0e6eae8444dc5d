#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "query/lang/datetime/time_zone.h"

// The proleptic Gregorian calendar, over the whole range of a BSON date. <chrono>'s stops at the year 32767.
namespace sheaf::query {

enum class TimeUnit : std::uint8_t { Millisecond, Second, Minute, Hour, Day, Week, Month, Quarter, Year };
enum class Weekday : std::uint8_t { Sunday, Monday, Tuesday, Wednesday, Thursday, Friday, Saturday };

TimeUnit parse_time_unit(std::string_view name);  // Reads a name such as "day". Throws FailedToParse.

// Both lookups take the English name or its first three letters, in any case. January is 1.
std::optional<Weekday> find_weekday(std::string_view name);
std::optional<int> find_month(std::string_view name);
std::string_view month_name(std::int64_t month);

// Adds `amount` units to a date. Days and longer units follow the zone's clocks, and a day past the end of a month
// becomes its last. Throws if the result is outside the range of dates.
bson::Date add_units(bson::Date date, TimeUnit unit, std::int64_t amount, const TimeZone& zone = {});

// Counts the boundaries of the unit that lie between two dates. The count is negative if `end` is the earlier.
std::int64_t count_units(bson::Date start, bson::Date end, TimeUnit unit, const TimeZone& zone = {},
                         Weekday week_start = Weekday::Sunday);

// The start of the bin that holds a date. Bins are `bin_size` units long, and one starts with the year 2000.
bson::Date truncate_date(bson::Date date, TimeUnit unit, std::int64_t bin_size = 1, const TimeZone& zone = {},
                         Weekday week_start = Weekday::Sunday);

// A day is a count of days since 1970. Parts out of their range carry over: the month 13 is the next January.
std::int64_t day_of(std::int64_t year, std::int64_t month, std::int64_t day_of_month);
std::int64_t day_of_iso_week(std::int64_t iso_year, std::int64_t week, std::int64_t iso_weekday);
std::int64_t days_since(Weekday weekday, std::int64_t day);  // The days from the latest `weekday` to `day`: 0 to 6.
std::int64_t days_in_month(std::int64_t year, std::int64_t month);

inline constexpr std::int64_t seconds_per_day = 86'400;

// The date at which a zone's clocks show this many seconds since 1970, or nothing if that is out of range.
std::optional<bson::Date> date_at(std::int64_t local_seconds, std::int64_t milliseconds, const TimeZone& zone);

// A date as the calendar and the clocks of a zone show it.
class LocalTime {
 public:
  LocalTime(bson::Date date, const TimeZone& zone);

  std::int64_t year() const { return year_; }
  std::int64_t month() const { return month_; }
  std::int64_t day_of_month() const { return day_of_month_; }
  std::int64_t hour() const { return second_of_day_ / 3600; }
  std::int64_t minute() const { return second_of_day_ / 60 % 60; }
  std::int64_t second() const { return second_of_day_ % 60; }
  std::int64_t millisecond() const { return millisecond_; }

  std::int64_t day_of_year() const { return day_ - day_of(year_, 1, 0); }
  std::int64_t day_of_week() const;  // Sunday is 1.
  // Weeks are numbered 0 until the year's first Sunday.
  std::int64_t week() const { return (day_of_year() + 7 - day_of_week()) / 7; }
  std::int64_t iso_day_of_week() const { return (day_of_week() + 5) % 7 + 1; }  // Monday is 1.
  std::int64_t iso_year() const;
  std::int64_t iso_week() const { return (day_ - day_of_iso_week(iso_year(), 1, 1)) / 7 + 1; }

  std::int64_t day() const { return day_; }
  std::int64_t second_of_day() const { return second_of_day_; }
  std::int64_t offset_seconds() const { return offset_; }

 private:
  std::int64_t offset_;
  std::int64_t day_;
  std::int64_t second_of_day_;
  std::int64_t millisecond_;
  std::int64_t year_;
  std::int64_t month_;
  std::int64_t day_of_month_;
};

}  // namespace sheaf::query
