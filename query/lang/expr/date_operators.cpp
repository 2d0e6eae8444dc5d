#include <array>

#include "engine/bson/json.h"
#include "engine/bson/number.h"
#include "query/lang/datetime/date_text.h"
#include "query/lang/expr/conversion.h"
#include "query/lang/expr/operator.h"

namespace sheaf::query::expr {
namespace {

// The readers of operands below return nothing for a nullish one, which makes the operator's result null.

std::optional<TimeZone> to_zone(ValueView name, ErrorCode if_no_string = ErrorCode::TimeZoneNotString) {
  if (name.is_nullish()) return std::nullopt;
  const std::optional<TimeZone> zone = name.is_string() ? TimeZone::find(name.as_string()) : std::nullopt;
  if (!zone) {
    fail(name.is_string() ? ErrorCode::UnknownTimeZone : if_no_string, "{} is not a time zone", bson::describe(name));
  }
  return zone;
}

std::optional<TimeUnit> to_unit(ValueView name) {
  if (name.is_nullish()) return std::nullopt;
  if (!name.is_string()) fail(ErrorCode::TimeUnitNotString, "{} is not a unit of time", bson::describe(name));
  return parse_time_unit(name.as_string());
}

std::optional<Weekday> to_weekday(ValueView name) {
  if (name.is_nullish()) return std::nullopt;
  const std::optional<Weekday> weekday = name.is_string() ? find_weekday(name.as_string()) : std::nullopt;
  if (!weekday) {
    fail(name.is_string() ? ErrorCode::UnknownStartOfWeek : ErrorCode::StartOfWeekNotString,
         "{} is not a day of the week", bson::describe(name));
  }
  return weekday;
}

// Every date operator has its time zone as its last parameter.
std::optional<TimeZone> read_zone(const Call& call, ErrorCode if_no_string = ErrorCode::TimeZoneNotString) {
  if (const auto* prepared = call.prepared<std::optional<TimeZone>>()) return *prepared;
  return to_zone(call[call.size() - 1], if_no_string);
}

// A bad constant unit, weekday or zone is an error even if no document has a date.
std::any prepare_constants(const OperatorSpec& op, const Operands& operands, const CompileScope&) {
  const bool will_fold = are_constant(operands);
  for (std::size_t i = 0; i < op.syntax.parameters.size() && !will_fold; ++i) {
    const Value* constant = constant_of(operands[i]);
    if (constant != nullptr && op.syntax.parameters[i].name == "unit") to_unit(*constant);
    if (constant != nullptr && op.syntax.parameters[i].name == "startOfWeek") to_weekday(*constant);
  }
  if (!operands.back()) return std::optional(TimeZone());
  const Value* name = operands.back()->constant();
  return name != nullptr && !will_fold ? to_zone(*name) : std::any();
}

bson::Date to_date(const Call& call, ValueView value, ErrorCode if_no_date = ErrorCode::ExpectedDate) {
  if (!has_date(value)) call.refuse(if_no_date, "a date, a timestamp or an ObjectId", value);
  return date_of(value);
}

std::optional<bson::Date> read_date(const Call& call, std::size_t position) {
  const Value date = call[position];
  return date.is_nullish() ? std::nullopt : std::optional(to_date(call, date));
}

std::optional<Weekday> read_week_start(const Call& call, std::size_t position, TimeUnit unit) {
  return call.has(position) && unit == TimeUnit::Week ? to_weekday(call[position]) : Weekday::Sunday;
}

template <std::int64_t (LocalTime::*part)() const, class Result = std::int32_t>
Value date_part(const Call& call) {
  const std::optional<bson::Date> date = read_date(call, 0);
  if (!date) return Value::null();
  const std::optional<TimeZone> zone = read_zone(call, ErrorCode::DatePartTimeZoneNotString);
  return zone ? Value(static_cast<Result>((LocalTime(*date, *zone).*part)())) : Value::null();
}

// The argument is a date, a list of one date, or {date, timezone}.
Operands parse_date_part(const OperatorSpec& op, ValueView argument, CompileScope& scope) {
  static constexpr Parameter parameters[] = {{"date", ErrorCode::DatePartMissingDate}, {"timezone"}};
  const bool is_named = argument.is_document() && !argument.as_document().front().name.starts_with('$');
  Operands operands = parse_operands({op.name, op.evaluate,
                                      is_named ? named(parameters, no_error, ErrorCode::DatePartUnknownParameter)
                                               : between(1, 1, ErrorCode::DatePartWrongOperandCount)},
                                     argument, scope);
  operands.resize(std::size(parameters));
  return operands;
}

constexpr Parameter to_parts_parameters[] = {{"date", ErrorCode::DateToPartsMissingDate}, {"iso8601"}, {"timezone"}};

Value to_parts(const Call& call) {
  const std::optional<TimeZone> zone = read_zone(call);
  if (!zone) return Value::null();
  const Value is_iso =
      call.has(1) ? call.nullish_or(Type::Bool, 1, ErrorCode::DateToPartsIso8601NotBool) : Value(false);
  if (is_iso.is_nullish()) return Value::null();
  const std::optional<bson::Date> date = read_date(call, 0);
  if (!date) return Value::null();

  const LocalTime time(*date, *zone);
  Builder parts;
  const auto add = [&](std::string_view name, std::int64_t part) { parts.add(name, static_cast<std::int32_t>(part)); };
  if (is_iso.as_bool()) {
    add("isoWeekYear", time.iso_year());
    add("isoWeek", time.iso_week());
    add("isoDayOfWeek", time.iso_day_of_week());
  } else {
    add("year", time.year());
    add("month", time.month());
    add("day", time.day_of_month());
  }
  add("hour", time.hour());
  add("minute", time.minute());
  add("second", time.second());
  add("millisecond", time.millisecond());
  return parts.finish_value();
}

enum Part : std::size_t { Hour, Minute, Second, Millisecond, Year, Month, Day, IsoYear, IsoWeek, IsoDay, PartCount };

constexpr Parameter from_parts_parameters[] = {{"hour"},    {"minute"},       {"second"},  {"millisecond"},
                                               {"year"},    {"month"},        {"day"},     {"isoWeekYear"},
                                               {"isoWeek"}, {"isoDayOfWeek"}, {"timezone"}};

Value from_parts(const Call& call) {
  const std::optional<TimeZone> zone = read_zone(call);
  if (!zone) return Value::null();
  std::array<std::int64_t, PartCount> parts = {0, 0, 0, 0, 1970, 1, 1, 1970, 1, 1};
  for (std::size_t part = 0; part < PartCount; ++part) {
    if (!call.has(part)) continue;
    const Value value = call[part];
    if (value.is_nullish()) return Value::null();
    const std::optional<std::int64_t> number = bson::exact_integer(value);
    if (!number) call.refuse(ErrorCode::DateFromPartsPartNotInteger, "whole numbers", value);
    if (part == Year || part == IsoYear) {
      if (*number < 1 || *number > 9999) {
        call.refuse(part == Year ? ErrorCode::DateFromPartsYearOutOfRange : ErrorCode::DateFromPartsIsoYearOutOfRange,
                    "a year from 1 to 9999", value);
      }
    } else if (part != Second && part != Millisecond && !std::in_range<std::int16_t>(*number)) {
      call.refuse(ErrorCode::DateFromPartsPartOutOfRange, "a part from -32768 to 32767", value);
    }
    parts[part] = *number;
  }

  const std::int64_t day = call.has(Year) ? day_of(parts[Year], parts[Month], parts[Day])
                                          : day_of_iso_week(parts[IsoYear], parts[IsoWeek], parts[IsoDay]);
  constexpr std::int64_t most_seconds = INT64_MAX / 1000;
  std::optional<bson::Date> date;
  if (parts[Second] >= -most_seconds && parts[Second] <= most_seconds) {
    const std::int64_t seconds = day * seconds_per_day + parts[Hour] * 3600 + parts[Minute] * 60 + parts[Second];
    date = date_at(seconds + parts[Millisecond] / 1000, parts[Millisecond] % 1000, *zone);
  }
  if (!date) fail(ErrorCode::DurationOverflow, "$dateFromParts went past the range of dates");
  return Value(*date);
}

std::any prepare_from_parts(const OperatorSpec& op, const Operands& operands, const CompileScope& scope) {
  if (!operands[Year] && !operands[IsoYear]) {
    fail(ErrorCode::DateFromPartsMissingYear, "$dateFromParts needs a year or an isoWeekYear");
  }
  if ((operands[Year] || operands[Month] || operands[Day]) &&
      (operands[IsoYear] || operands[IsoWeek] || operands[IsoDay])) {
    fail(operands[Year] ? ErrorCode::DateFromPartsYearWithIsoParts : ErrorCode::DateFromPartsIsoYearWithCalendarParts,
         "$dateFromParts cannot mix calendar parts with ISO week parts");
  }
  return prepare_constants(op, operands, scope);
}

constexpr Parameter to_string_parameters[] = {
    {"date", ErrorCode::DateToStringMissingDate}, {"format"}, {"onNull"}, {"timezone"}};

Value to_string(const Call& call) {
  enum : std::size_t { Date, Format, OnNull };
  const Value date = call[Date];
  const Value format =
      call.has(Format) ? call.nullish_or(Type::String, Format, ErrorCode::DateToStringFormatNotString) : Value();
  if (format.is_string()) check_format_for_writing(format.as_string());
  const std::optional<TimeZone> zone = read_zone(call);
  if (date.is_nullish()) return call.operand_or(OnNull, Value::null());
  if (!zone || (call.has(Format) && format.is_nullish())) return Value::null();

  // The closing Z means UTC.
  const std::string_view usual = iso_date_format.substr(0, iso_date_format.size() - (zone->is_utc() ? 0 : 1));
  return string_of(format_date(format.is_string() ? format.as_string() : usual, to_date(call, date), *zone));
}

constexpr Parameter from_string_parameters[] = {
    {"dateString", ErrorCode::DateFromStringMissingDateString}, {"format"}, {"onNull"}, {"onError"}, {"timezone"}};

Value from_string(const Call& call) {
  enum : std::size_t { Text, Format, OnNull, OnError };
  const Value text = call[Text];
  const Value format =
      call.has(Format) ? call.nullish_or(Type::String, Format, ErrorCode::DateFromStringFormatNotString) : Value();
  if (format.is_string()) check_format_for_reading(format.as_string());
  const std::optional<TimeZone> zone = read_zone(call);
  if (text.is_nullish()) return call.operand_or(OnNull, Value::null());
  try {
    if (!text.is_string()) call.refuse(ErrorCode::ConversionFailure, "a string", text);
    if (!zone || (call.has(Format) && format.is_nullish())) return Value::null();
    return Value(
        parse_date(text.as_string(), format.is_string() ? std::optional(format.as_string()) : std::nullopt, *zone));
  } catch (const Error& error) {
    if (error.code() != ErrorCode::ConversionFailure || !call.has(OnError)) throw;
  }
  return call[OnError];
}

constexpr Parameter add_parameters[] = {{"startDate", ErrorCode::DateAddMissingParameter},
                                        {"unit", ErrorCode::DateAddMissingParameter},
                                        {"amount", ErrorCode::DateAddMissingParameter},
                                        {"timezone"}};

template <std::int64_t sign>
Value add(const Call& call) {
  const Value start = call[0];
  if (start.is_nullish()) return Value::null();
  const std::optional<TimeUnit> unit = to_unit(call[1]);
  if (!unit) return Value::null();
  const Value amount = call[2];
  if (amount.is_nullish()) return Value::null();
  const std::optional<TimeZone> zone = read_zone(call);
  if (!zone) return Value::null();
  const bson::Date date = to_date(call, start, ErrorCode::DateAddStartNotDate);
  const std::optional<std::int64_t> count = bson::exact_integer(amount);
  if (!count) call.refuse(ErrorCode::DateAddAmountNotInteger, "a whole number as its amount", amount);
  if (sign < 0 && *count == INT64_MIN) {
    call.refuse(ErrorCode::DateSubtractAmountOverflow, "an amount that can be negated", amount);
  }
  const bson::Date sum = add_units(date, *unit, sign * *count, *zone);
  // MongoDB loses a second when it starts from a date before 1970 that has milliseconds.
  const bool loses_second = *unit != TimeUnit::Millisecond && date.milliseconds % 1000 < 0;
  return Value(loses_second ? add_units(sum, TimeUnit::Second, -1) : sum);
}

constexpr Parameter difference_parameters[] = {{"startDate", ErrorCode::DateDiffMissingStartDate},
                                               {"endDate", ErrorCode::DateDiffMissingEndDate},
                                               {"unit", ErrorCode::DateDiffMissingUnit},
                                               {"startOfWeek"},
                                               {"timezone"}};

Value difference(const Call& call) {
  const Value start = call[0];
  const Value end = call[1];
  if (start.is_nullish() || end.is_nullish()) return Value::null();
  const std::optional<TimeUnit> unit = to_unit(call[2]);
  if (!unit) return Value::null();
  const std::optional<Weekday> week_start = read_week_start(call, 3, *unit);
  if (!week_start) return Value::null();
  const std::optional<TimeZone> zone = read_zone(call);
  if (!zone) return Value::null();
  return Value(count_units(to_date(call, start, ErrorCode::DateDiffOperandNotDate),
                           to_date(call, end, ErrorCode::DateDiffOperandNotDate), *unit, *zone, *week_start));
}

constexpr Parameter truncate_parameters[] = {{"date", ErrorCode::DateTruncMissingDate},
                                             {"unit", ErrorCode::DateTruncMissingUnit},
                                             {"binSize"},
                                             {"startOfWeek"},
                                             {"timezone"}};

Value truncate(const Call& call) {
  const Value date = call[0];
  if (date.is_nullish()) return Value::null();
  const Value bin = call.operand_or(2, Value(1));
  if (bin.is_nullish()) return Value::null();
  const std::optional<std::int64_t> bin_size = bson::exact_integer(bin);
  if (bin_size.value_or(0) <= 0) {
    call.refuse(bin_size ? ErrorCode::DateTruncBinSizeNotPositive : ErrorCode::DateTruncBinSizeNotInteger,
                "a positive whole number as its binSize", bin);
  }
  const std::optional<TimeUnit> unit = to_unit(call[1]);
  if (!unit) return Value::null();
  const std::optional<Weekday> week_start = read_week_start(call, 3, *unit);
  if (!week_start) return Value::null();
  const std::optional<TimeZone> zone = read_zone(call);
  if (!zone) return Value::null();
  return Value(
      truncate_date(to_date(call, date, ErrorCode::DateTruncOperandNotDate), *unit, *bin_size, *zone, *week_start));
}

template <std::int64_t (LocalTime::*part)() const, class Result = std::int32_t>
constexpr OperatorSpec part_operator(std::string_view name) {
  return {.name = name, .evaluate = date_part<part, Result>, .parse = parse_date_part, .prepare = prepare_constants};
}

constexpr OperatorSpec zoned_operator(std::string_view name, Value (*evaluate)(const Call&), Syntax syntax) {
  return {.name = name, .evaluate = evaluate, .syntax = syntax, .prepare = prepare_constants};
}

constexpr OperatorSpec date_table[] = {
    part_operator<&LocalTime::year>("$year"),
    part_operator<&LocalTime::month>("$month"),
    part_operator<&LocalTime::day_of_month>("$dayOfMonth"),
    part_operator<&LocalTime::hour>("$hour"),
    part_operator<&LocalTime::minute>("$minute"),
    part_operator<&LocalTime::second>("$second"),
    part_operator<&LocalTime::millisecond>("$millisecond"),
    part_operator<&LocalTime::day_of_year>("$dayOfYear"),
    part_operator<&LocalTime::day_of_week>("$dayOfWeek"),
    part_operator<&LocalTime::week>("$week"),
    part_operator<&LocalTime::iso_year, std::int64_t>("$isoWeekYear"),
    part_operator<&LocalTime::iso_week>("$isoWeek"),
    part_operator<&LocalTime::iso_day_of_week>("$isoDayOfWeek"),
    zoned_operator(
        "$dateToParts", to_parts,
        named(to_parts_parameters, ErrorCode::DateToPartsArgumentNotDocument, ErrorCode::DateToPartsUnknownParameter)),
    zoned_operator("$dateToString", to_string,
                   named(to_string_parameters, ErrorCode::DateToStringArgumentNotDocument,
                         ErrorCode::DateToStringUnknownParameter)),
    zoned_operator("$dateFromString", from_string,
                   named(from_string_parameters, ErrorCode::DateFromStringArgumentNotDocument,
                         ErrorCode::DateFromStringUnknownParameter)),
    zoned_operator("$dateAdd", add<1>,
                   named(add_parameters, ErrorCode::DateAddArgumentNotDocument, ErrorCode::DateAddUnknownParameter)),
    zoned_operator("$dateSubtract", add<-1>,
                   named(add_parameters, ErrorCode::DateAddArgumentNotDocument, ErrorCode::DateAddUnknownParameter)),
    zoned_operator(
        "$dateDiff", difference,
        named(difference_parameters, ErrorCode::DateDiffArgumentNotDocument, ErrorCode::DateDiffUnknownParameter)),
    zoned_operator(
        "$dateTrunc", truncate,
        named(truncate_parameters, ErrorCode::DateTruncArgumentNotDocument, ErrorCode::DateTruncUnknownParameter)),
    {.name = "$dateFromParts",
     .evaluate = from_parts,
     .syntax = named(from_parts_parameters, ErrorCode::DateFromPartsArgumentNotDocument,
                     ErrorCode::DateFromPartsUnknownParameter),
     .prepare = prepare_from_parts},
};

}  // namespace

std::span<const OperatorSpec> date_operators() { return date_table; }

}  // namespace sheaf::query::expr
