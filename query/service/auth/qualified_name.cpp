#include "query/service/auth/qualified_name.h"

#include "engine/base/fail.h"
#include "query/catalog/namespace.h"

namespace sheaf::query {

QualifiedName QualifiedName::parse(bson::ValueView given, std::string_view field, std::string_view default_database) {
  if (given.is_string()) return {.database = default_database, .name = given.as_string()};
  const bson::DocumentView fields = given.is_document() ? given.as_document() : bson::DocumentView();
  if (!fields[field].is_string() || !fields["db"].is_string()) {
    fail(ErrorCode::BadValue, "a {0} is given by its name, or as {{{0}: name, db: database}}", field);
  }
  check_database_name(fields["db"].as_string());
  return {.database = fields["db"].as_string(), .name = fields[field].as_string()};
}

}  // namespace sheaf::query
