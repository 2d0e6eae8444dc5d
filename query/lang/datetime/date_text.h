#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "query/lang/datetime/calendar.h"

// Dates as text, with the % specifiers of $dateToString and $dateFromString.
namespace sheaf::query::expr {

inline constexpr std::string_view iso_date_format = "%Y-%m-%dT%H:%M:%S.%LZ";

// Each throws if a % is followed by no specifier that it knows.
void check_format_for_writing(std::string_view format);
void check_format_for_reading(std::string_view format);

// Requires a checked format. Throws if it is to write a year outside 0 to 9999.
std::string format_date(std::string_view format, bson::Date date, const TimeZone& zone);

// With no format, takes the common ways to write a date. `zone` applies unless the text has its own, and only one of
// them may be given. Throws ConversionFailure.
bson::Date parse_date(std::string_view text, std::optional<std::string_view> format, const TimeZone& zone);

}  // namespace sheaf::query::expr
