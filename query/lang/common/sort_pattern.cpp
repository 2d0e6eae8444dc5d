#include "query/lang/common/sort_pattern.h"

#include <algorithm>

#include "engine/base/fail.h"
#include "engine/bson/builder.h"
#include "engine/bson/number.h"
#include "engine/bson/sort_key.h"
#include "query/lang/common/key_tuples.h"
#include "query/lang/common/metadata.h"
#include "query/lang/common/path.h"

namespace sheaf::query {
namespace {

KeyTuples tuples_to_sort_by(bson::DocumentView document, std::span<const std::string> paths) try {
  return extract_key_tuples(document, paths);
} catch (const Error& parallel_arrays) {
  fail(ErrorCode::BadValue, "cannot sort: {}", parallel_arrays.what());
}

// Metadata always sorts with the greatest first.
void add_metadata_field(bson::DocumentView direction, SortPattern& pattern) {
  if (direction.size() != 1) fail(ErrorCode::FailedToParse, "$meta stands alone in a sort");
  const bson::ValueView name = direction["$meta"];
  const std::optional<Metadata> kind = name.is_string() ? metadata_named(name.as_string()) : std::nullopt;
  if (kind != Metadata::TextScore && kind != Metadata::GeoNearDistance && kind != Metadata::RandomValue) {
    fail(ErrorCode::MetaSortInvalid, "a sort takes the $meta textScore, geoNearDistance or randVal");
  }
  if (std::ranges::count(pattern.paths(), path_of(*kind)) == 0) pattern.add(std::string(path_of(*kind)), true);
}

}  // namespace

SortPattern SortPattern::parse(bson::DocumentView specification) {
  SortPattern pattern;
  for (const auto [path, direction] : specification) {
    if (pattern.paths_.size() == max_key_fields) {
      fail(ErrorCode::SortTooManyFields, "a sort takes at most {} fields", max_key_fields);
    }
    if (direction.is_document() && direction.as_document().contains("$meta")) {
      add_metadata_field(direction.as_document(), pattern);
      continue;
    }
    if (!direction.is_number()) {
      fail(ErrorCode::SortDirectionNotNumber, "the sort direction of '{}' must be a number", path);
    }
    const std::int64_t sign = bson::truncate_to_integer(direction).value_or(0);
    if (sign != 1 && sign != -1) {
      fail(ErrorCode::SortDirectionInvalid, "the sort direction of '{}' must be 1 or -1", path);
    }
    check_field_path(path);
    if (std::ranges::count(pattern.paths_, path) > 0) {
      fail(ErrorCode::SortFieldRepeated, "the sort names '{}' twice", path);
    }
    pattern.add(std::string(path), sign < 0);
  }
  return pattern;
}

void SortPattern::add(std::string path, bool descending) {
  if (descending) descending_ |= std::uint32_t{1} << paths_.size();
  if (path.starts_with('$') && metadata_at(path)) of_metadata_ |= std::uint32_t{1} << paths_.size();
  paths_.push_back(std::move(path));
}

bson::Document SortPattern::to_bson() const {
  bson::Builder out;
  for (std::size_t field = 0; field < paths_.size(); ++field) {
    if ((of_metadata_ >> field & 1) != 0) {
      out.open_document(paths_[field]).add("$meta", paths_[field].substr(1)).close();
    } else {
      out.add(paths_[field], is_descending(field) ? -1 : 1);
    }
  }
  return out.finish();
}

// Calls `use` with each field and the value that it sorts by.
template <class Use>
void SortPattern::use_values(bson::DocumentView document, const bson::Collator* collator, bson::DocumentView metadata,
                             Use use) const {
  KeyTuples tuples = tuples_to_sort_by(document, paths_);
  const std::span<bson::ValueView> values = tuples.values;

  for (bson::ValueView& value : values) {
    if (value.is_missing()) value = bson::null;
  }

  // Tuples share the values outside their array, which may be large, so only the least is encoded.
  const auto precedes = [&](const bson::ValueView* left, const bson::ValueView* right) {
    for (std::size_t field = 0; field < paths_.size(); ++field) {
      const bool shared =
          left[field].bytes().data() == right[field].bytes().data() && left[field].type() == right[field].type();
      const int order = shared ? 0 : bson::compare(left[field], right[field], collator);
      if (order != 0) return (order < 0) != is_descending(field);
    }
    return false;
  };
  const bson::ValueView* least = values.data();
  for (std::size_t start = paths_.size(); start < values.size(); start += paths_.size()) {
    if (precedes(&values[start], least)) least = &values[start];
  }
  for (std::size_t field = 0; field < paths_.size(); ++field) {
    use(field, (of_metadata_ >> field & 1) != 0 ? metadata[paths_[field]] : least[field]);
  }
}

std::string SortPattern::key_of(bson::DocumentView document, const bson::Collator* collator,
                                bson::DocumentView metadata) const {
  std::string key;
  append_key(document, collator, key, metadata);
  return key;
}

void SortPattern::append_key(bson::DocumentView document, const bson::Collator* collator, std::string& key,
                             bson::DocumentView metadata) const {
  use_values(document, collator, metadata, [&](std::size_t field, bson::ValueView value) {
    bson::append_sort_key(key, value, collator, is_descending(field));
  });
}

bson::Value SortPattern::values_of(bson::DocumentView document, const bson::Collator* collator,
                                   bson::DocumentView metadata) const {
  bson::Builder values(bson::Type::Array);
  use_values(document, collator, metadata, [&](std::size_t /*field*/, bson::ValueView value) { values.push(value); });
  return values.finish_value();
}

}  // namespace sheaf::query
