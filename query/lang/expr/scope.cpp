#include "query/lang/expr/scope.h"

#include <algorithm>

#include "engine/base/clock.h"
#include "engine/base/fail.h"
#include "query/lang/common/sort_pattern.h"

namespace sheaf::query {

void check_variable_name(std::string_view name) {
  if (name == "CURRENT") return;
  const auto may_start = [](char c) { return (c >= 'a' && c <= 'z') || (c & 0x80) != 0; };
  const auto may_follow = [&](char c) {
    return may_start(c) || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
  };
  if (name.empty() || !may_start(name[0]) || !std::all_of(name.begin(), name.end(), may_follow)) {
    fail(ErrorCode::FailedToParse,
         "'{}' cannot name a variable: start with a lowercase letter, and go on with letters, digits or _", name);
  }
}

std::size_t CompileScope::declare(std::string_view name) {
  check_variable_name(name);
  variables.push_back({.name = std::string(name)});
  return variables.size() - 1;
}

void CompileScope::want(Metadata kind) {
  if (kind <= Metadata::GeoNearPoint && !known_metadata.has(kind)) {
    fail(ErrorCode::MetadataNotAvailable, "$meta has {} only after {}", path_of(kind).substr(1),
         kind == Metadata::TextScore ? "a search with $text" : "a search with $near or $geoNear");
  }
  if (kind == Metadata::SortKey && !known_metadata.has(kind))
    fail(ErrorCode::BadValue, "$meta has sortKey only after a sort");
  wanted_metadata.add(kind);
}

void CompileScope::want_for(const SortPattern& order) {
  if (!order.empty()) known_metadata.add(Metadata::SortKey);
  if (!order.reads_metadata()) return;
  for (const std::string& path : order.paths()) {
    if (const std::optional<Metadata> kind = metadata_at(path)) want(*kind);
  }
}

void CompileScope::define_constant(std::string_view name, const bson::Value& value) {
  variables.push_back({.name = std::string(name), .is_constant = true, .constant = value.owned()});
}

const bson::Value& Environment::current_time() {
  if (now.is_missing()) now = bson::Value(bson::Date{wall_ms()});
  return now;
}

}  // namespace sheaf::query
