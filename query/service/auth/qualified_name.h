#pragma once

#include <compare>
#include <string_view>

#include "engine/bson/view.h"

namespace sheaf::query {

// A user or a role, as commands name them.
struct QualifiedName {
  // Reads "name", which is on `default_database`, or {<field>: "name", db: "database"}. Throws BadValue.
  static QualifiedName parse(bson::ValueView given, std::string_view field, std::string_view default_database);

  auto operator<=>(const QualifiedName&) const = default;

  std::string_view database;
  std::string_view name;
};

}  // namespace sheaf::query
