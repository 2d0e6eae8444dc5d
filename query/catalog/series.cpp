#include "query/catalog/series.h"

#include <algorithm>

#include "engine/base/fail.h"
#include "engine/bson/builder.h"
#include "query/catalog/index_spec.h"
#include "query/lang/common/arguments.h"
#include "query/lang/common/path.h"
#include "query/lang/match/conditions.h"

namespace sheaf::query {
namespace {

struct Bucketing {
  std::string_view name;
  std::int32_t span_seconds;
  std::int32_t rounding_seconds;
};

constexpr Bucketing granularities[] = {{"seconds", 3600, 60}, {"minutes", 86'400, 3600}, {"hours", 2'592'000, 86'400}};
constexpr std::int64_t max_span_seconds = 31'536'000;

std::string checked_field_name(std::string_view option, std::string_view name) {
  if (name.empty() || name.starts_with('$') || name.find_first_of({".\0", 2}) != std::string_view::npos) {
    fail(ErrorCode::InvalidOptions, "{} is the name of a top-level field, not '{}'", option, name);
  }
  return std::string(name);
}

std::optional<std::int32_t> read_bucket_seconds(Arguments& options, std::string_view name) {
  const std::optional<std::int64_t> seconds = options.integer(name);
  if (seconds && (*seconds < 1 || *seconds > max_span_seconds))
    fail(ErrorCode::BadValue, "{} is from 1 to {}", name, max_span_seconds);
  return seconds ? std::optional(static_cast<std::int32_t>(*seconds)) : std::nullopt;
}

// Reads the rest of the options. With none, the granularity is seconds.
void read_bucketing(Arguments& options, Series& series) {
  const std::optional<std::string_view> name = options.string("granularity");
  const std::optional<std::int32_t> span = read_bucket_seconds(options, "bucketMaxSpanSeconds");
  const std::optional<std::int32_t> rounding = read_bucket_seconds(options, "bucketRoundingSeconds");
  options.finish();
  if (!name && (span || rounding)) {
    if (span != rounding)
      fail(ErrorCode::InvalidOptions, "bucketMaxSpanSeconds and bucketRoundingSeconds must be equal");
    series.granularity.clear();
    series.span_seconds = series.rounding_seconds = *span;
    return;
  }
  const auto* found = std::ranges::find(granularities, name.value_or("seconds"), &Bucketing::name);
  if (found == std::end(granularities))
    fail(ErrorCode::BadValue, "the granularity is seconds, minutes or hours, not '{}'", *name);
  if (rounding || span.value_or(found->span_seconds) != found->span_seconds) {
    fail(ErrorCode::InvalidOptions, "give either a granularity, or bucketMaxSpanSeconds and bucketRoundingSeconds");
  }
  series.granularity = found->name;
  series.span_seconds = found->span_seconds;
  series.rounding_seconds = found->rounding_seconds;
}

}  // namespace

Series Series::parse(bson::DocumentView given) {
  Arguments options(given, "timeseries");
  Series series{.time_field = checked_field_name("timeField", options.required("timeField", &Arguments::string))};
  if (const auto name = options.string("metaField")) series.meta_field = checked_field_name("metaField", *name);
  if (series.meta_field == "_id" || series.meta_field == series.time_field) {
    fail(ErrorCode::InvalidOptions, "the metaField can be neither _id nor the timeField");
  }
  read_bucketing(options, series);
  return series;
}

void Series::modify(bson::DocumentView given) {
  if (given.empty()) return;
  const Series before = *this;
  Arguments options(given, "timeseries");
  read_bucketing(options, *this);
  if (span_seconds < before.span_seconds || rounding_seconds < before.rounding_seconds) {
    fail(ErrorCode::InvalidOptions, "the granularity of a time series can only become coarser");
  }
}

bson::Document Series::to_bson() const {
  bson::Builder out;
  out.add("timeField", time_field);
  if (has_sources()) out.add("metaField", meta_field);
  granularity.empty() ? out.add("bucketRoundingSeconds", rounding_seconds) : out.add("granularity", granularity);
  return out.add("bucketMaxSpanSeconds", span_seconds).finish();
}

bool Series::is_of_source(std::string_view path) const { return has_sources() && starts_with_path(path, meta_field); }

std::uint32_t Series::measured_fields_of(const IndexSpec& spec) const {
  std::uint32_t fields = 0;
  for (std::size_t at = 0; at < spec.paths.size(); ++at) fields |= is_of_source(spec.paths[at]) ? 0 : 1U << at;
  return fields;
}

void Series::check_index(const IndexSpec& spec) const {
  using enum IndexSpec::FieldKind;
  if (spec.text || spec.is_unique())
    fail(ErrorCode::InvalidOptions, "a time series can have neither a text index nor a unique one");
  for (std::size_t at = 0; at < spec.paths.size(); ++at) {
    if (is_of_source(spec.paths[at])) continue;
    if (spec.kinds[at] == Hashed || spec.kinds[at] == Wildcard || spec.kinds[at] == Plane) {
      fail(ErrorCode::CannotCreateIndex,
           "in a time series, only the metaField takes a hashed, a wildcard or a 2d index");
    }
    if (spec.is_sparse() && spec.paths[at] != time_field)
      fail(ErrorCode::InvalidOptions, "an index on a measurement cannot be sparse");
  }
  if (!spec.expire_after_seconds) return;
  CompileScope scope;
  const Filter filter = Filter::parse(spec.partial_filter.value_or(bson::Document()), scope);
  const std::vector<std::string> tested = dependencies_of(filter.root()).paths;
  if (spec.paths[0] != time_field || tested.empty() ||
      !std::ranges::all_of(tested, [&](const std::string& path) { return is_of_source(path); })) {
    fail(ErrorCode::InvalidOptions,
         "a TTL index of a time series is on its timeField, with a partial filter on its metaField");
  }
}

}  // namespace sheaf::query
