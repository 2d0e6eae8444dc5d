#include "query/lang/update/array_filters.h"

#include <algorithm>
#include <optional>

#include "engine/base/fail.h"
#include "query/lang/common/path.h"
#include "query/lang/match/parser.h"
#include "query/lang/match/test.h"
#include "query/lang/update/update_path.h"

namespace sheaf::query {
namespace {

using Kind = Predicate::Kind;

// Finds the name that all of a filter's paths start with.
void find_identifier(const Predicate& node, std::optional<std::string_view>& identifier) {
  if (node.kind == Kind::And || node.kind == Kind::Or || node.kind == Kind::Not) {
    for (const Predicate& child : node.children) find_identifier(child, identifier);
    return;
  }
  const std::string_view name = PathView(node.path).head();
  if (identifier && identifier != name) {
    fail(ErrorCode::FailedToParse, "an array filter is about one identifier, not both '{}' and '{}'", *identifier,
         name);
  }
  identifier = name;
}

bool is_valid_identifier(std::string_view name) {
  const auto is_lower = [](char c) { return c >= 'a' && c <= 'z'; };
  const auto is_alphanumeric = [&](char c) { return is_lower(c) || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9'); };
  return !name.empty() && is_lower(name.front()) && std::ranges::all_of(name, is_alphanumeric);
}

}  // namespace

ArrayFilters::ArrayFilters(bson::ArrayView specification, CompileScope& scope) {
  for (const bson::ValueView filter : specification) {
    if (!filter.is_document()) fail(ErrorCode::TypeMismatch, "each array filter must be a document");
    Predicate condition = parse_predicate(filter.as_document(), scope);
    if (any_node(condition, tests_document)) {
      fail(ErrorCode::QueryFeatureNotAllowed, "an array filter cannot use $expr or $jsonSchema");
    }
    std::optional<std::string_view> identifier;
    find_identifier(condition, identifier);
    if (!identifier) fail(ErrorCode::FailedToParse, "an array filter needs a condition on its identifier");
    if (!is_valid_identifier(*identifier)) {
      fail(ErrorCode::BadValue, "the identifier '{}' must be letters and digits, and start with a lower-case letter",
           *identifier);
    }
    entries_.push_back({std::string(*identifier), std::move(condition)});
  }
  std::ranges::sort(entries_, {}, &Entry::identifier);
  if (const auto twice = std::ranges::adjacent_find(entries_, {}, &Entry::identifier); twice != entries_.end()) {
    fail(ErrorCode::FailedToParse, "two array filters have the identifier '{}'", twice->identifier);
  }
}

std::size_t ArrayFilters::position_of(std::string_view identifier) const {
  const auto entry = std::ranges::lower_bound(entries_, identifier, {}, &Entry::identifier);
  if (entry == entries_.end() || entry->identifier != identifier) {
    fail(ErrorCode::BadValue, "no array filter has the identifier '{}'", identifier);
  }
  return entry - entries_.begin();
}

void ArrayFilters::use_in(std::string_view path) {
  for (PathView rest(path); !rest.is_last();) {
    rest = rest.tail();
    if (is_array_selector(rest.head()) && rest.head() != "$[]") {
      entries_[position_of(identifier_of(rest.head()))].is_used = true;
    }
  }
}

void ArrayFilters::check_all_used() const {
  for (const Entry& entry : entries_) {
    if (!entry.is_used) {
      fail(ErrorCode::FailedToParse, "the update does not use the array filter '{}'", entry.identifier);
    }
  }
}

const Predicate& ArrayFilters::condition_of(std::string_view selector) const {
  static const Predicate every_element;
  return selector == "$[]" ? every_element : entries_[position_of(identifier_of(selector))].condition;
}

}  // namespace sheaf::query
