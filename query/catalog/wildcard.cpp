#include "query/catalog/wildcard.h"

#include <algorithm>

#include "engine/base/fail.h"
#include "query/lang/common/path.h"

namespace sheaf::query {

WildcardPaths::WildcardPaths(const IndexSpec& spec, std::size_t field) {
  if (spec.wildcard_projection) {
    add_projection(*spec.wildcard_projection, "");
    if (!included_.empty() && !excluded_.empty()) {
      fail(ErrorCode::ExclusionInInclusionProjection,
           "a wildcardProjection either includes or excludes, apart from _id");
    }
    if (covers_id_ && excluded_.empty()) included_.emplace_back("_id");
  } else if (!spec.paths[field].empty()) {
    included_.push_back(spec.paths[field]);
  }
  for (std::size_t other = 0; other < spec.paths.size(); ++other) {
    if (other == field || !covers(spec.paths[other])) continue;
    fail(ErrorCode::WildcardOverlapsKeyField, "'{}' is a field of the key, and its wildcard covers it too",
         spec.paths[other]);
  }
}

void WildcardPaths::add_projection(bson::DocumentView fields, const std::string& prefix) {
  for (const auto [name, value] : fields) {
    const std::string path = prefix + std::string(name);
    check_field_path(path);
    if (value.is_document()) {
      add_projection(value.as_document(), path + '.');
    } else if (!value.is_number() && !value.is_bool()) {
      fail(ErrorCode::WildcardProjectionComputed, "a wildcardProjection cannot compute '{}'", path);
    } else if (path == "_id") {
      covers_id_ = value.is_truthy();
    } else {
      (value.is_truthy() ? included_ : excluded_).push_back(path);
    }
  }
}

bool WildcardPaths::covers(std::string_view path) const {
  const auto is_above = [&](const std::string& prefix) { return starts_with_path(path, prefix); };
  if (!included_.empty()) return std::ranges::any_of(included_, is_above);
  return (covers_id_ || !starts_with_path(path, "_id")) && std::ranges::none_of(excluded_, is_above);
}

bool WildcardPaths::covers_all_below(std::string_view path) const {
  return covers(path) &&
         std::ranges::none_of(excluded_, [&](const std::string& below) { return starts_with_path(below, path); });
}

}  // namespace sheaf::query
