#include "query/catalog/namespace.h"

#include "engine/base/fail.h"
#include "query/catalog/system_collections.h"

namespace sheaf::query {
namespace {

constexpr std::size_t max_database_name = 63;
constexpr std::size_t max_full_name = 255;

bool is_forbidden_in_database_name(char c) {
  return c == '\0' || c == '.' || c == '/' || c == '\\' || c == ' ' || c == '"' || c == '$';
}

}  // namespace

void check_database_name(std::string_view database) {
  if (database.empty() || database.size() > max_database_name) {
    fail(ErrorCode::InvalidNamespace, "a database name has 1 to {} bytes", max_database_name);
  }
  for (const char c : database) {
    if (!is_forbidden_in_database_name(c)) continue;
    fail(ErrorCode::InvalidNamespace, R"(a database name cannot hold a space, a zero byte or any of . / \ " $)");
  }
}

Namespace::Namespace(std::string_view database, std::string_view collection) : dot_(database.size()) {
  check_database_name(database);
  if (collection.empty() || collection.starts_with('.') || collection.find('\0') != std::string_view::npos) {
    fail(ErrorCode::InvalidNamespace, "a collection name cannot be empty, start with a dot or hold a zero byte");
  }
  full_name_.reserve(database.size() + 1 + collection.size());
  full_name_.append(database).append(1, '.').append(collection);
}

Namespace Namespace::parse(std::string_view full_name) {
  const std::size_t dot = full_name.find('.');
  if (dot == std::string_view::npos) {
    fail(ErrorCode::InvalidNamespace, "'{}' is not of the form database.collection", full_name);
  }
  return {full_name.substr(0, dot), full_name.substr(dot + 1)};
}

void Namespace::check_collection_name() const {
  if (collection().find('$') != std::string_view::npos) {
    fail(ErrorCode::InvalidNamespace, "the collection name '{}' holds a $", collection());
  }
}

std::optional<Namespace> Namespace::series_of_buckets() const {
  if (!collection().starts_with(buckets_prefix) || collection() == buckets_prefix) return std::nullopt;
  return Namespace(database(), collection().substr(buckets_prefix.size()));
}

void Namespace::check_writable() const {
  check_creatable();
  if (collection() == profile_collection)
    fail(ErrorCode::InvalidNamespace, "only the profiler writes to {}", full_name_);
}

void Namespace::check_creatable() const {
  if (full_name_.size() > max_full_name) {
    fail(ErrorCode::InvalidNamespace, "a collection's name and its database's may have {} bytes together",
         max_full_name);
  }
  check_collection_name();
  // system.js is where applications keep stored scripts, so dumps contain it.
  if (collection().starts_with("system.") && collection() != "system.js" && collection() != profile_collection) {
    fail(ErrorCode::InvalidNamespace, "the collection name '{}' is reserved", collection());
  }
}

}  // namespace sheaf::query
