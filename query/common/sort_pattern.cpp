#include "query/common/sort_pattern.h"

#include "engine/bson/number.h"
#include "engine/bson/sort_key.h"
#include "engine/fail.h"
#include "query/common/key_tuples.h"
#include "query/common/path.h"

namespace sheaf::query {

SortPattern SortPattern::parse(bson::DocumentView specification) {
  SortPattern pattern;
  for (const auto [path, direction] : specification) {
    if (direction.is_document() && direction.as_document().contains("$meta")) {
      fail(ErrorCode::NotImplemented, "sorting by $meta is not supported");
    }
    if (!direction.is_number()) fail(ErrorCode{15974}, "the sort direction of '{}' must be a number", path);
    const std::int64_t sign = bson::truncate_to_integer(direction).value_or(0);
    if (sign != 1 && sign != -1) fail(ErrorCode{15975}, "the sort direction of '{}' must be 1 or -1", path);
    check_field_path(path);
    if (pattern.paths_.size() == max_key_fields) {
      fail(ErrorCode{13103}, "a sort takes at most {} fields", max_key_fields);
    }
    if (sign < 0) pattern.descending_ |= std::uint32_t{1} << pattern.paths_.size();
    pattern.paths_.emplace_back(path);
  }
  return pattern;
}

std::string SortPattern::key_of(bson::DocumentView document, const bson::Collator* collator) const {
  std::vector<bson::ValueView> values;
  try {
    values = extract_key_tuples(document, paths_).values;
  } catch (const Error& parallel_arrays) {
    fail(ErrorCode::BadValue, "cannot sort: {}", parallel_arrays.what());
  }

  std::string least;
  std::string key;
  for (auto value = values.begin(); value != values.end();) {
    key.clear();
    for (std::size_t field = 0; field < paths_.size(); ++field, ++value) {
      bson::append_sort_key(key, value->is_missing() ? bson::null : *value, collator, is_descending(field));
    }
    if (least.empty() || key < least) least.swap(key);
  }
  return least;
}

}  // namespace sheaf::query
