#include "query/lang/datetime/calendar.h"

#include <algorithm>
#include <span>

#include "engine/base/fail.h"

namespace sheaf::query {
namespace {

using bson::Date;

struct UnitSpec {
  std::string_view name;
  std::int64_t size;  // The unit's size: in milliseconds up to an hour, in days up to a week, and then in months.
  std::int64_t most;  // The amount that spans every date.
};

constexpr std::int64_t years_of_all_dates = 584'942'417;
constexpr std::int64_t days_of_all_dates = 213'503'982'334;

constexpr UnitSpec units[] = {
    {"millisecond", 1, INT64_MAX},
    {"second", 1000, days_of_all_dates* seconds_per_day},
    {"minute", 60'000, days_of_all_dates * 24 * 60},
    {"hour", 3'600'000, days_of_all_dates * 24},
    {"day", 1, days_of_all_dates},
    {"week", 7, days_of_all_dates / 7},
    {"month", 1, years_of_all_dates * 12},
    {"quarter", 3, years_of_all_dates * 4},
    {"year", 12, years_of_all_dates},
};

constexpr std::string_view weekday_names[] = {"Sunday",   "Monday", "Tuesday", "Wednesday",
                                              "Thursday", "Friday", "Saturday"};
constexpr std::string_view month_names[] = {"January", "February", "March",     "April",   "May",      "June",
                                            "July",    "August",   "September", "October", "November", "December"};

constexpr std::int64_t days_per_era = 146'097;           // An era is 400 years.
constexpr std::int64_t days_from_era_to_1970 = 719'468;  // The days are counted from the 1st of March of the year 0.
constexpr std::int64_t bin_origin_year = 2000;

const UnitSpec& spec_of(TimeUnit unit) { return units[static_cast<std::size_t>(unit)]; }

std::int64_t floor_divide(std::int64_t number, std::int64_t divisor) {
  return number / divisor - (number % divisor < 0 ? 1 : 0);
}

std::int64_t floor_modulo(std::int64_t number, std::int64_t divisor) {
  return number % divisor + (number % divisor < 0 ? divisor : 0);
}

std::int64_t months_since_origin(const LocalTime& time) {
  return (time.year() - bin_origin_year) * 12 + time.month() - 1;
}

std::optional<int> find_name(std::span<const std::string_view> names, std::string_view text) {
  const auto same_letter = [](char letter, char other) { return (letter | 0x20) == (other | 0x20); };
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::string_view name = text.size() == 3 ? names[i].substr(0, 3) : names[i];
    if (std::equal(name.begin(), name.end(), text.begin(), text.end(), same_letter)) return static_cast<int>(i);
  }
  return std::nullopt;
}

// Returns start + count * size, or nothing if that is outside the range of dates.
std::optional<Date> advance(std::int64_t start, std::int64_t count, std::int64_t size) {
  __extension__ using Wide = __int128;
  const Wide result = start + Wide{count} * size;
  if (result < INT64_MIN || result > INT64_MAX) return std::nullopt;
  return Date{static_cast<std::int64_t>(result)};
}

Date in_range(std::optional<Date> date, ErrorCode code) {
  if (!date) fail(code, "date arithmetic went past the range of dates");
  return *date;
}

}  // namespace

TimeUnit parse_time_unit(std::string_view name) {
  for (std::size_t i = 0; i < std::size(units); ++i) {
    if (units[i].name == name) return static_cast<TimeUnit>(i);
  }
  fail(ErrorCode::FailedToParse, "'{}' is not a unit of time, such as 'day'", name);
}

std::optional<Weekday> find_weekday(std::string_view name) {
  const std::optional<int> position = find_name(weekday_names, name);
  return position ? std::optional(static_cast<Weekday>(*position)) : std::nullopt;
}

std::optional<int> find_month(std::string_view name) {
  const std::optional<int> position = find_name(month_names, name);
  return position ? std::optional(*position + 1) : std::nullopt;
}

std::string_view month_name(std::int64_t month) { return month_names[month - 1]; }

// This function and LocalTime use Howard Hinnant's method: years start in March, which puts the leap day last.
std::int64_t day_of(std::int64_t year, std::int64_t month, std::int64_t day_of_month) {
  year += floor_divide(month - 3, 12);
  const std::int64_t year_of_era = floor_modulo(year, 400);
  const std::int64_t day_of_year = (153 * floor_modulo(month - 3, 12) + 2) / 5 + day_of_month - 1;
  const std::int64_t day_of_era = year_of_era * 365 + year_of_era / 4 - year_of_era / 100 + day_of_year;
  return floor_divide(year, 400) * days_per_era + day_of_era - days_from_era_to_1970;
}

std::int64_t day_of_iso_week(std::int64_t iso_year, std::int64_t week, std::int64_t iso_weekday) {
  const std::int64_t in_first_week = day_of(iso_year, 1, 4);
  return in_first_week - days_since(Weekday::Monday, in_first_week) + (week - 1) * 7 + iso_weekday - 1;
}

// 1970 began on a Thursday.
std::int64_t days_since(Weekday weekday, std::int64_t day) {
  return floor_modulo(day + static_cast<int>(Weekday::Thursday) - static_cast<int>(weekday), 7);
}

std::int64_t days_in_month(std::int64_t year, std::int64_t month) {
  return day_of(year, month + 1, 1) - day_of(year, month, 1);
}

std::optional<Date> date_at(std::int64_t local_seconds, std::int64_t milliseconds, const TimeZone& zone) {
  return advance(milliseconds, zone.to_utc(local_seconds), 1000);
}

LocalTime::LocalTime(Date date, const TimeZone& zone) {
  const std::int64_t utc = floor_divide(date.milliseconds, 1000);
  offset_ = zone.offset_at(utc);
  day_ = floor_divide(utc + offset_, seconds_per_day);
  second_of_day_ = floor_modulo(utc + offset_, seconds_per_day);
  millisecond_ = floor_modulo(date.milliseconds, 1000);

  const std::int64_t era = floor_divide(day_ + days_from_era_to_1970, days_per_era);
  const std::int64_t day_of_era = floor_modulo(day_ + days_from_era_to_1970, days_per_era);
  const std::int64_t year_of_era = (day_of_era - day_of_era / 1460 + day_of_era / 36524 - day_of_era / 146096) / 365;
  const std::int64_t since_march = day_of_era - (365 * year_of_era + year_of_era / 4 - year_of_era / 100);
  const std::int64_t months_since_march = (5 * since_march + 2) / 153;
  day_of_month_ = since_march - (153 * months_since_march + 2) / 5 + 1;
  month_ = (months_since_march + 2) % 12 + 1;
  year_ = era * 400 + year_of_era + (month_ <= 2 ? 1 : 0);
}

std::int64_t LocalTime::day_of_week() const { return days_since(Weekday::Sunday, day_) + 1; }

std::int64_t LocalTime::iso_year() const {
  if (day_ < day_of_iso_week(year_, 1, 1)) return year_ - 1;
  return day_ < day_of_iso_week(year_ + 1, 1, 1) ? year_ : year_ + 1;
}

Date add_units(Date date, TimeUnit unit, std::int64_t amount, const TimeZone& zone) {
  constexpr ErrorCode overflow = ErrorCode::DateAddOverflow;
  const UnitSpec& spec = spec_of(unit);
  if (unit != TimeUnit::Millisecond && (amount > spec.most || amount < -spec.most)) {
    fail(ErrorCode::DateAddAmountTooLarge, "{} {}s is more than the range of dates", amount, spec.name);
  }
  if (amount == 0) return date;
  if (unit <= TimeUnit::Hour) return in_range(advance(date.milliseconds, amount, spec.size), overflow);

  const LocalTime time(date, zone);
  std::int64_t day = time.day() + amount * spec.size;
  if (unit >= TimeUnit::Month) {
    const std::int64_t month = time.month() + amount * spec.size;
    day = day_of(time.year(), month, std::min(time.day_of_month(), days_in_month(time.year(), month)));
  }
  const std::int64_t local = day * seconds_per_day + time.second_of_day();
  const std::int64_t utc = zone.to_utc(local, floor_divide(date.milliseconds, 1000));
  return in_range(advance(time.millisecond(), utc, 1000), overflow);
}

std::int64_t count_units(Date start, Date end, TimeUnit unit, const TimeZone& zone, Weekday week_start) {
  if (unit == TimeUnit::Millisecond) {
    return in_range(advance(end.milliseconds, start.milliseconds, -1), ErrorCode::DateDiffOverflow).milliseconds;
  }

  const std::int64_t size = spec_of(unit).size;
  const auto ordinal = [&](const LocalTime& time) {
    if (unit >= TimeUnit::Month) return floor_divide(months_since_origin(time), size);
    if (unit == TimeUnit::Week) return floor_divide(time.day() - days_since(week_start, time.day()), size);
    if (unit == TimeUnit::Day) return time.day();
    return floor_divide(time.day() * seconds_per_day + time.second_of_day(), size / 1000);
  };
  const LocalTime from(start, zone);
  const LocalTime to(end, zone);
  // Hours that the clocks skipped or repeated count as they passed.
  const std::int64_t shift = unit <= TimeUnit::Hour ? (to.offset_seconds() - from.offset_seconds()) / (size / 1000) : 0;
  return ordinal(to) - ordinal(from) - shift;
}

Date truncate_date(Date date, TimeUnit unit, std::int64_t bin_size, const TimeZone& zone, Weekday week_start) {
  constexpr ErrorCode overflow = ErrorCode::DateTruncOverflow;
  if (unit == TimeUnit::Millisecond && bin_size == 1) return date;
  std::int64_t size = 0;
  if (bin_size > spec_of(unit).most || __builtin_mul_overflow(bin_size, spec_of(unit).size, &size)) {
    fail(ErrorCode::DateTruncBinSizeTooLarge, "a bin of {} {}s is more than the range of dates", bin_size,
         spec_of(unit).name);
  }
  std::int64_t origin = day_of(bin_origin_year, 1, 1);
  if (unit <= TimeUnit::Hour) {
    const Date distance = in_range(advance(date.milliseconds, zone.to_utc(origin * seconds_per_day), -1000), overflow);
    return in_range(advance(date.milliseconds, floor_modulo(distance.milliseconds, size), -1), overflow);
  }

  const LocalTime time(date, zone);
  if (unit == TimeUnit::Week) origin += 6 - days_since(week_start, origin + 6);
  const std::int64_t day = unit >= TimeUnit::Month
                               ? day_of(bin_origin_year, 1 + floor_divide(months_since_origin(time), size) * size, 1)
                               : time.day() - floor_modulo(time.day() - origin, size);
  return in_range(date_at(day * seconds_per_day, 0, zone), overflow);
}

}  // namespace sheaf::query
