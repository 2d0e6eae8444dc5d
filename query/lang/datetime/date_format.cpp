#include <cstdlib>

#include "engine/base/fail.h"
#include "query/lang/datetime/date_text.h"

namespace sheaf::query::expr {
namespace {

struct NumericSpecifier {
  char letter;
  std::size_t width;
  std::int64_t (LocalTime::*part)() const;
};

constexpr NumericSpecifier numeric_specifiers[] = {
    {'Y', 4, &LocalTime::year},        {'m', 2, &LocalTime::month},           {'d', 2, &LocalTime::day_of_month},
    {'H', 2, &LocalTime::hour},        {'M', 2, &LocalTime::minute},          {'S', 2, &LocalTime::second},
    {'L', 3, &LocalTime::millisecond}, {'j', 3, &LocalTime::day_of_year},     {'w', 1, &LocalTime::day_of_week},
    {'U', 2, &LocalTime::week},        {'u', 1, &LocalTime::iso_day_of_week}, {'V', 2, &LocalTime::iso_week},
    {'G', 4, &LocalTime::iso_year},
};

void check_format(std::string_view format, std::string_view specifiers) {
  for (std::size_t at = format.find('%'); at != std::string_view::npos; at = format.find('%', at + 2)) {
    if (at + 1 == format.size()) fail(ErrorCode::DateFormatEndsWithPercent, "a date format cannot end in a lone %");
    if (specifiers.find(format[at + 1]) == std::string_view::npos) {
      fail(ErrorCode::DateFormatUnknownSpecifier, "a % in this date format must be followed by one of {}", specifiers);
    }
  }
}

void append_number(std::string& out, std::int64_t number, std::size_t width) {
  if (number < 0 || number > 9999) {
    fail(ErrorCode::DateFormatYearOutOfRange, "only the years 0 to 9999 can be written, not {}", number);
  }
  const std::string digits = std::to_string(number);
  out.append(width - digits.size(), '0').append(digits);
}

void append_specifier(std::string& out, char letter, const LocalTime& time) {
  for (const NumericSpecifier& specifier : numeric_specifiers) {
    if (specifier.letter == letter) return append_number(out, (time.*specifier.part)(), specifier.width);
  }
  const std::int64_t offset_minutes = time.offset_seconds() / 60;
  switch (letter) {
    case 'b':
      out += month_name(time.month()).substr(0, 3);
      break;
    case 'B':
      out += month_name(time.month());
      break;
    case 'z':
      out += time.offset_seconds() < 0 ? '-' : '+';
      out += fmt::format("{:02}{:02}", std::abs(offset_minutes / 60), std::abs(offset_minutes % 60));
      break;
    case 'Z':
      out += std::to_string(offset_minutes);
      break;
    default:
      out += letter;
  }
}

}  // namespace

void check_format_for_writing(std::string_view format) { check_format(format, "bBdGHjLmMSuUVwYzZ%"); }
void check_format_for_reading(std::string_view format) { check_format(format, "bBdGHjLmMSuVYzZ%"); }

std::string format_date(std::string_view format, bson::Date date, const TimeZone& zone) {
  const LocalTime time(date, zone);
  std::string text;
  for (std::size_t at = 0; at < format.size(); ++at) {
    if (format[at] == '%') {
      append_specifier(text, format[++at], time);
    } else {
      text += format[at];
    }
  }
  return text;
}

}  // namespace sheaf::query::expr
