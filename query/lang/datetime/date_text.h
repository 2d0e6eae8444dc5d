#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "query/lang/datetime/calendar.h"

// Dates as text, with the % specifiers of $dateToString and $dateFromString.
namespace sheaf::query::expr {

inline constexpr std::string_view iso_date_format = "%Y-%m-%dT%H:%M:%S.%LZ";

// Both checks throw if a % is not followed by a specifier that they know.
void check_format_for_writing(std::string_view format);
void check_format_for_reading(std::string_view format);

// Writes a date by a format that has been checked. Throws if the format asks for a year outside 0 to 9999.
std::string format_date(std::string_view format, bson::Date date, const TimeZone& zone);

// Reads a date. With no format, it accepts the common ways to write one. `zone` applies unless the text has its own,
// and only one of them may be given. Throws ConversionFailure.
bson::Date parse_date(std::string_view text, std::optional<std::string_view> format, const TimeZone& zone);

}  // namespace sheaf::query::expr
