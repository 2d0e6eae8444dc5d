#include "query/exec/modify/series_update.h"

#include "engine/base/fail.h"

namespace sheaf::query {

void check_series_update(const Series& series, const Statement& statement, const Filter& filter) {
  if (!statement.multi || statement.upsert || !statement.update.is_document() || filter.has_expr()) {
    fail(ErrorCode::InvalidOptions,
         "an update of a time series needs multi: true and operators, and takes neither upsert nor $expr");
  }
  const auto require_source = [&](std::string_view path) {
    if (!series.is_of_source(path))
      fail(ErrorCode::InvalidOptions, "an update of a time series can only test and change its metaField, not '{}'",
           path);
  };
  for (const std::string& path : dependencies_of(filter.root()).paths) require_source(path);
  for (const auto [modifier, changes] : statement.update.as_document()) {
    if (!modifier.starts_with('$') || !changes.is_document())
      fail(ErrorCode::InvalidOptions, "a measurement cannot be replaced");
    for (const auto [path, argument] : changes.as_document()) {
      require_source(path);
      if (modifier == "$rename") require_source(argument.as_string());
    }
  }
}

}  // namespace sheaf::query
