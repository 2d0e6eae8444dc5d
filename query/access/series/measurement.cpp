#include "query/access/series/measurement.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>

#include "engine/base/fail.h"
#include "engine/bson/builder.h"

namespace sheaf::query {
namespace {

// Sources that differ only in the order of their fields are one source.
void add_sorted(bson::Field field, bson::Builder& out) {
  if (!field.value.is_container()) {
    out.add(field);
    return;
  }
  absl::InlinedVector<bson::Field, 8> members(field.value.as_document().begin(), field.value.as_document().end());
  if (field.value.is_document() && !std::ranges::is_sorted(members, {}, &bson::Field::name))
    std::ranges::stable_sort(members, {}, &bson::Field::name);
  out.open(field.name, field.value.type());
  for (const bson::Field member : members) add_sorted(member, out);
  out.close();
}

}  // namespace

bson::Document prepare_measurement(const Series& series, bson::DocumentView given) {
  const bson::ValueView time = given[series.time_field];
  if (time.type() != bson::Type::Date)
    fail(ErrorCode::BadValue, "a measurement needs a date in its field '{}'", series.time_field);
  bson::Builder out;
  out.add(series.time_field, time);
  if (series.has_sources()) add_sorted({series.meta_field, given[series.meta_field]}, out);
  for (const bson::Field field : given) {
    if (field.name != series.time_field && (!series.has_sources() || field.name != series.meta_field)) out.add(field);
  }
  return out.finish();
}

}  // namespace sheaf::query
