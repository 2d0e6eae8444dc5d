#include "query/access/series/bucket_packer.h"

#include <algorithm>

namespace sheaf::query {
namespace {

// MongoDB's own limits.
constexpr std::size_t max_packed_measurements = 1000;
constexpr std::size_t max_packed_bytes = 125 * 1024;

std::int64_t rounded_down(std::int64_t milliseconds, std::int64_t unit) {
  const std::int64_t excess = (milliseconds % unit + unit) % unit;
  return milliseconds < INT64_MIN + excess ? milliseconds : milliseconds - excess;
}

}  // namespace

bool Extremes::admits(bson::ValueView value) const {
  if (bson::rank_of(value.type()) != bson::rank_of(type_)) return false;
  const bson::DocumentView members = value.is_container() ? value.as_document() : bson::DocumentView();
  return std::all_of(members.begin(), members.end(), [&](bson::Field member) {
    const auto known = members_.find(member.name);
    return known == members_.end() || known->second.admits(member.value);
  });
}

void Extremes::add(bson::ValueView value, const bson::Collator* collator) {
  type_ = value.type();
  if (value.is_container()) {
    for (const auto [name, member] : value.as_document()) members_[std::string(name)].add(member, collator);
    return;
  }
  if (least_.is_missing() || bson::compare(value, least_, collator) < 0) least_ = bson::Value::copy_of(value);
  if (greatest_.is_missing() || bson::compare(value, greatest_, collator) > 0) greatest_ = bson::Value::copy_of(value);
}

void Extremes::write(std::string_view name, bool greatest, bson::Builder& out) const {
  if (!least_.is_missing()) {
    out.add(name, greatest ? greatest_ : least_);
    return;
  }
  out.open(name, type_);
  for (const auto& [member, extremes] : members_) extremes.write(member, greatest, out);
  out.close();
}

BucketPacker::BucketPacker(const Series& series, const bson::Collator* collator, bson::DocumentView first,
                           RecordId record)
    : series_(series),
      collator_(collator),
      first_record_(record),
      source_(bson::Value::copy_of(source_of(first))),
      start_ms_(
          rounded_down(first[series.time_field].as_date().milliseconds, std::int64_t{1000} * series.rounding_seconds)) {
  add(first);
}

bson::ValueView BucketPacker::source_of(bson::DocumentView measurement) const {
  return series_.has_sources() ? measurement[series_.meta_field] : bson::ValueView();
}

bool BucketPacker::try_add(bson::DocumentView measurement) {
  const std::int64_t time_ms = measurement[series_.time_field].as_date().milliseconds;
  const bool is_in_span = time_ms >= start_ms_ &&
                          static_cast<std::uint64_t>(time_ms) - start_ms_ < std::uint64_t{1000} * series_.span_seconds;
  const auto keeps_kinds = [&](bson::Field field) {
    const auto column = columns_.find(field.name);
    return column == columns_.end() || column->second.extremes.admits(field.value);
  };
  if (!is_in_span || count_ == max_packed_measurements || bytes_ + measurement.bytes().size() > max_packed_bytes ||
      !source_.is_identical_to(source_of(measurement)) ||
      !std::all_of(measurement.begin(), measurement.end(), keeps_kinds)) {
    return false;
  }
  add(measurement);
  return true;
}

void BucketPacker::add(bson::DocumentView measurement) {
  const std::string position = std::to_string(count_++);
  bytes_ += measurement.bytes().size();
  for (const auto [name, value] : measurement) {
    if (is_source(name)) continue;
    Column& column = columns_[std::string(name)];
    column.values.add(position, value);
    column.extremes.add(value, collator_);
  }
}

// MongoDB finds a bucket by the time in its _id, which must be the bucket's start.
bson::Document BucketPacker::finish() {
  columns_[series_.time_field].extremes.add(bson::Value(bson::Date{start_ms_}), nullptr);
  std::string id;
  append_big_endian(id, static_cast<std::uint32_t>(start_ms_ / 1000));
  append_big_endian(id, first_record_);

  bson::Builder out;
  out.add("_id", bson::ValueView(bson::Type::ObjectId, id)).open_document("control").add("version", 1);
  for (const bool greatest : {false, true}) {
    out.open_document(greatest ? "max" : "min");
    for (const auto& [name, column] : columns_) column.extremes.write(name, greatest, out);
    out.close();
  }
  out.close().add("meta", source_).open_document("data");
  for (auto& [name, column] : columns_) out.add(name, column.values.finish_view());
  return out.close().finish();
}

}  // namespace sheaf::query
