#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "engine/base/fail.h"
#include "engine/bson/json.h"
#include "query/lang/datetime/date_text.h"

// Both kinds of parsing match patterns. A format is one pattern, and text with no format is a run of known ones.
namespace sheaf::query::expr {
namespace {

using Number = std::optional<std::int64_t>;

// What the text has said so far.
struct DateParts {
  Number year, month, day, day_of_year;
  Number iso_year, iso_week, iso_weekday;
  Number hour, minute, second, millisecond;
  Number offset_seconds;
  Number weekday;  // The date moves on to this weekday.
  Number amount;   // An amount of the unit that follows it in the text.
  std::int64_t months_later = 0;
  std::int64_t seconds_later = 0;
};

// A specifier for a run of digits.
struct Digits {
  char letter;
  Number DateParts::* part;
  std::size_t least_count, most_count;
  std::int64_t least, most;
};

// The specifiers from 'D' on are not for users: they serve the known patterns.
constexpr Digits digit_specifiers[] = {
    {'Y', &DateParts::year, 1, 4, 0, 9999},     {'m', &DateParts::month, 1, 2, 1, 12},
    {'d', &DateParts::day, 1, 2, 1, 31},        {'H', &DateParts::hour, 1, 2, 0, 23},
    {'M', &DateParts::minute, 2, 2, 0, 59},     {'S', &DateParts::second, 2, 2, 0, 59},
    {'G', &DateParts::iso_year, 1, 4, 0, 9999}, {'V', &DateParts::iso_week, 1, 2, 1, 53},
    {'u', &DateParts::iso_weekday, 1, 1, 1, 7}, {'j', &DateParts::day_of_year, 1, 3, 0, 366},
    {'D', &DateParts::day, 2, 2, 1, 31},        {'N', &DateParts::month, 2, 2, 1, 12},
    {'F', &DateParts::year, 4, 4, 0, 9999},     {'K', &DateParts::hour, 2, 2, 0, 23},
    {'I', &DateParts::hour, 1, 2, 1, 12},       {'i', &DateParts::minute, 1, 2, 0, 59},
    {'s', &DateParts::second, 1, 2, 0, 59},     {'g', &DateParts::iso_year, 4, 4, 0, 9999},
    {'v', &DateParts::iso_week, 2, 2, 1, 53},
};

// The pieces of text with no format. The longest match wins, and then the first. They have more specifiers:
//   %y  a year that may lack its century    %E  a year with a sign         %@  seconds since 1970
//   %f  a fraction of a second              %p  am or pm                   %a  a weekday
//   %n  a signed amount                     %r  its unit                   %o  any "st", "nd", "rd" or "th"
//   %_  any punctuation                     %,  some punctuation           %~  any spaces
//   %$  nothing, if no digit or dash follows
constexpr std::string_view known_patterns[] = {
    // Times.
    "%H:%i",
    "%H:%i:%s",
    "%H:%i:%s.%f",
    "%H.%i",
    "%H.%i.%s",
    "%H.%i.%s.%f",
    "T%H",
    "T%H:%i",
    "T%H:%i:%s",
    "T%H:%i:%s.%f",
    "T%K%M",
    "T%K%M%S",
    "%K%M%S",
    "%I%~%p",
    "%I:%M%~%p",
    "%I.%M%~%p",
    "%I:%M:%S%~%p",
    "%I:%M:%S.%f%~%p",
    // Dates in numbers.
    "%y-%m-%d",
    "%E-%N-%D",
    "%F/%m/%d",
    "%F/%m/%d/",
    "%F-%m%$",
    "%F%N%D",
    "%m/%d/%y",
    "%m/%d",
    "%d-%m-%F",
    "%d.%m.%F",
    "%gW%v",
    "%gW%v%u",
    "%g-W%v%$",
    "%g-W%v-%u",
    "%F%N%D%K%M%S",
    "%F:%N:%D %K:%M:%S",
    // Dates with a month's name.
    "%b%_%F",
    "%F%_%b",
    "%d%o%_%b%_%y",
    "%b%_%d%o%,%y",
    "%b-%D-%y",
    "%y-%b-%D",
    "%b%_%d%o",
    "%d%o%_%b",
    "%b",
    "%b%_%d%o%,%H:%i",
    "%b%_%d%o%,%H:%i:%s",
    "%d/%b/%F:%K:%M:%S",
    // The rest.
    "%F",
    "%a",
    "%z",
    "@%@",
    "@%@.%f",
    "%n%~%r",
};

constexpr std::size_t longest_free_text = 256;

constexpr std::pair<std::string_view, int> zone_abbreviations[] = {
    {"z", 0},       {"utc", 0},     {"gmt", 0},    {"wet", 0},    {"west", 60},  {"bst", 60},   {"cet", 60},
    {"cest", 120},  {"met", 60},    {"mest", 120}, {"eet", 120},  {"eest", 180}, {"msk", 180},  {"wat", 60},
    {"cat", 120},   {"sast", 120},  {"eat", 180},  {"ist", 120},  {"idt", 180},  {"pkt", 300},  {"wib", 420},
    {"hkt", 480},   {"awst", 480},  {"jst", 540},  {"kst", 510},  {"acst", 570}, {"acdt", 630}, {"aest", 600},
    {"aedt", 660},  {"nzst", 720},  {"nzdt", 780}, {"nst", -210}, {"ast", -240}, {"adt", -180}, {"est", -300},
    {"edt", -240},  {"cst", -360},  {"cdt", -300}, {"mst", -420}, {"mdt", -360}, {"pst", -480}, {"pdt", -420},
    {"akst", -540}, {"akdt", -480}, {"hst", -600},
};

constexpr std::pair<std::string_view, std::int64_t> seconds_in_unit[] = {
    {"sec", 1},
    {"second", 1},
    {"min", 60},
    {"minute", 60},
    {"hour", 3600},
    {"day", seconds_per_day},
    {"week", 7 * seconds_per_day},
    {"fortnight", 14 * seconds_per_day},
};

// The offset, in minutes, of a zone's abbreviation. A single letter is a military zone.
Number abbreviation_offset(std::string_view word) {
  for (const auto& [name, minutes] : zone_abbreviations) {
    if (name == word) return minutes;
  }
  if (word.size() != 1 || word[0] == 'j') return std::nullopt;
  return 60 * (word[0] >= 'n' ? 'm' - word[0] : word[0] - 'a' + (word[0] < 'j' ? 1 : 0));
}

// Reads text by patterns. After a failed match it is of no further use, so an attempt works on a copy.
class DateReader {
 public:
  DateReader(std::string_view text, bool is_free_form) : rest_(text), is_free_form_(is_free_form) {}

  const DateParts& parts() const { return parts_; }
  std::size_t left() const { return rest_.size(); }

  bool match(std::string_view pattern) {
    for (std::size_t at = 0; at < pattern.size(); ++at) {
      if (!(pattern[at] == '%' ? read_specifier(pattern[++at]) : skip(pattern[at]))) return false;
    }
    return true;
  }

  bool skip_any(std::string_view characters) {
    const std::size_t count = std::min(rest_.find_first_not_of(characters), rest_.size());
    rest_.remove_prefix(count);
    return count > 0;
  }

 private:
  bool skip(char wanted) {
    if (rest_.empty()) return false;
    if (rest_[0] != wanted && (!is_free_form_ || absl::ascii_toupper(rest_[0]) != wanted)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  // Free text may give each part only once.
  bool set(Number& part, Number value) const {
    if (!value || (part && is_free_form_)) return false;
    part = value;
    return true;
  }

  Number read_number(std::size_t least_count, std::size_t most_count) {
    std::int64_t number = 0;
    std::size_t count = 0;
    for (; count < std::min(most_count, left()) && absl::ascii_isdigit(rest_[count]); ++count) {
      number = number * 10 + (rest_[count] - '0');
    }
    rest_.remove_prefix(count);
    return count >= least_count ? Number(number) : std::nullopt;
  }

  Number read_signed(std::size_t least_count, std::size_t most_count, bool needs_sign) {
    const bool is_negative = skip('-');
    if (!is_negative && !skip('+') && needs_sign) return std::nullopt;
    const Number number = read_number(least_count, most_count);
    return number && is_negative ? Number(-*number) : number;
  }

  // Reads a word, and returns it in lower case.
  std::string read_word() {
    std::string word;
    for (; !rest_.empty() && absl::ascii_isalpha(rest_[0]); rest_.remove_prefix(1)) {
      word += absl::ascii_tolower(rest_[0]);
    }
    return word;
  }

  bool read_digits(const Digits& digits) {
    const Number number = read_number(digits.least_count, digits.most_count);
    return number && *number >= digits.least && *number <= digits.most && set(parts_.*digits.part, number);
  }

  Number read_short_year() {
    const std::size_t before = left();
    const Number year = read_number(1, 4);
    if (!year || before - left() == 4 || *year >= 100) return year;
    return *year + (*year < 70 ? 2000 : 1900);
  }

  Number read_milliseconds() {
    const std::size_t before = left();
    Number fraction = read_number(1, 3);
    for (std::size_t count = before - left(); fraction && count < 3; ++count) *fraction *= 10;
    return fraction;
  }

  Number read_month() {
    constexpr std::array<std::string_view, 12> roman = {"i",   "ii",   "iii", "iv", "v",  "vi",
                                                        "vii", "viii", "ix",  "x",  "xi", "xii"};
    const bool is_capital = !rest_.empty() && absl::ascii_isupper(rest_[0]);
    const std::string word = read_word();
    const auto* numeral = std::find(roman.begin(), roman.end(), word);
    if (numeral != roman.end() && (is_capital || !is_free_form_)) return numeral - roman.begin() + 1;
    return find_month(word == "sept" ? "sep" : word);
  }

  // Reads +h, +hh, +hmm, +hhmm or +h:mm, which may follow "GMT".
  Number read_signed_offset() {
    const bool is_negative = rest_.starts_with('-');
    const std::size_t before = left();
    const Number number = read_signed(1, 4, true);
    if (!number) return std::nullopt;
    std::int64_t minutes =
        before - left() > 3 ? std::abs(*number) / 100 * 60 + std::abs(*number) % 100 : std::abs(*number) * 60;
    if (before - left() <= 3 && skip(':')) minutes += read_number(1, 2).value_or(0);
    return is_negative ? -minutes : minutes;
  }

  bool read_zone() {
    skip('(');
    const std::string word = read_word();
    const bool has_sign = rest_.starts_with('+') || rest_.starts_with('-');
    const Number minutes =
        word.empty() || (word == "gmt" && has_sign) ? read_signed_offset() : abbreviation_offset(word);
    skip(')');
    return minutes && set(parts_.offset_seconds, *minutes * 60);
  }

  bool read_meridian() {
    const bool is_afternoon = skip('P');
    if (!is_afternoon && !skip('A')) return false;
    skip('.');
    parts_.hour = *parts_.hour % 12 + (is_afternoon ? 12 : 0);
    return read_word() == "m";
  }

  bool read_unit() {
    std::string word = read_word();
    if (word.ends_with('s')) word.pop_back();
    const std::int64_t amount = *std::exchange(parts_.amount, std::nullopt);
    if (word == "month" || word == "year") {
      parts_.months_later += word == "year" ? 12 * amount : amount;
      return true;
    }
    for (const auto& [name, seconds] : seconds_in_unit) {
      if (name != word) continue;
      parts_.seconds_later += amount * seconds;
      return true;
    }
    return false;
  }

  bool read_epoch_seconds() {
    const Number seconds = read_signed(1, 16, false);
    parts_.seconds_later += seconds.value_or(0);
    return seconds && set(parts_.year, 1970) && set(parts_.month, 1) && set(parts_.day, 1) &&
           set(parts_.offset_seconds, 0);
  }

  bool read_specifier(char letter) {
    if (letter == 'j' && !parts_.year) return false;
    for (const Digits& digits : digit_specifiers) {
      if (digits.letter == letter) return read_digits(digits);
    }
    switch (letter) {
      case 'b':
      case 'B':
        return set(parts_.month, read_month());
      case 'L':
        return set(parts_.millisecond, read_milliseconds());
      case 'z':
        return read_zone();
      case 'Z': {
        const Number minutes = read_signed(1, 4, true);
        return minutes && set(parts_.offset_seconds, *minutes * 60);
      }
      case 'y':
        return set(parts_.year, read_short_year());
      case 'E':
        return set(parts_.year, read_signed(4, 9, true));
      case 'f':
        if (!set(parts_.millisecond, read_milliseconds())) return false;
        skip_any("0123456789");
        return true;
      case 'p':
        return read_meridian();
      case 'a': {
        const std::optional<Weekday> weekday = find_weekday(read_word());
        return weekday && set(parts_.weekday, static_cast<int>(*weekday));
      }
      case 'o':
        for (const std::string_view suffix : {"st", "nd", "rd", "th"}) {
          if (rest_.starts_with(suffix)) rest_.remove_prefix(suffix.size());
        }
        return true;
      case ',':
        return skip_any(" \t,.");
      case '_':
      case '~':
        skip_any(letter == '_' ? " \t.-" : " \t");
        return true;
      case '$':
        return rest_.empty() || (rest_[0] != '-' && !absl::ascii_isdigit(rest_[0]));
      case '@':
        return read_epoch_seconds();
      case 'n':
        return set(parts_.amount, read_signed(1, 9, false));
      case 'r':
        return read_unit();
      default:
        return skip(letter);
    }
  }

  std::string_view rest_;
  DateParts parts_;
  bool is_free_form_;
};

std::optional<DateParts> read_formatted(std::string_view text, std::string_view format) {
  DateReader reader(text, false);
  return reader.match(format) && reader.left() == 0 ? std::optional(reader.parts()) : std::nullopt;
}

std::optional<DateParts> read_free_form(std::string_view text) {
  // Nearly all text is in this format, and trying every pattern costs fifty times as much.
  if (auto parts = read_formatted(text, "%F-%N-%DT%K:%M:%S.%LZ")) {
    parts->offset_seconds = 0;
    return parts;
  }
  if (text.size() > longest_free_text) return std::nullopt;
  DateReader reader(text, true);
  while (reader.skip_any(" \t\n\r,."), reader.left() > 0) {
    DateReader best = reader;
    for (const std::string_view pattern : known_patterns) {
      DateReader attempt = reader;
      if (attempt.match(pattern) && attempt.left() < best.left()) best = attempt;
    }
    if (best.left() == reader.left()) return std::nullopt;
    reader = best;
  }
  DateParts parts = reader.parts();
  if (!parts.day && parts.month) parts.day = 1;
  return parts;
}

Number day_of_parts(const DateParts& parts) {
  if (parts.iso_year || parts.iso_week || parts.iso_weekday) {
    if (!parts.iso_year || parts.year || parts.month || parts.day) return std::nullopt;
    return day_of_iso_week(*parts.iso_year, parts.iso_week.value_or(1), parts.iso_weekday.value_or(1));
  }
  if (parts.day_of_year) return day_of(*parts.year, 1, 1 + *parts.day_of_year);
  if (!parts.year || !parts.month || !parts.day || *parts.day > days_in_month(*parts.year, *parts.month)) {
    return std::nullopt;
  }
  const std::int64_t day = day_of(*parts.year, *parts.month + parts.months_later, *parts.day);
  return parts.weekday ? day + 6 - days_since(static_cast<Weekday>(*parts.weekday), day + 6) : day;
}

}  // namespace

bson::Date parse_date(std::string_view text, std::optional<std::string_view> format, const TimeZone& zone) {
  const auto refuse = [&](std::string_view reason) {
    fail(ErrorCode::ConversionFailure, "{} {}", bson::describe(bson::Value(text)), reason);
  };
  const std::optional<DateParts> parts = format ? read_formatted(text, *format) : read_free_form(text);
  if (!parts) refuse(format ? "does not fit the date format" : "cannot be read as a date");
  const Number day = day_of_parts(*parts);
  if (!day) refuse("does not name a day");
  if (parts->offset_seconds && !zone.is_utc()) refuse("has a time zone, so no other can be given");

  const std::int64_t seconds = *day * seconds_per_day + parts->hour.value_or(0) * 3600 +
                               parts->minute.value_or(0) * 60 + parts->second.value_or(0) + parts->seconds_later;
  const std::optional<bson::Date> date =
      date_at(seconds, parts->millisecond.value_or(0), parts->offset_seconds ? TimeZone(*parts->offset_seconds) : zone);
  if (!date) refuse("is past the range of dates");
  return *date;
}

}  // namespace sheaf::query::expr
