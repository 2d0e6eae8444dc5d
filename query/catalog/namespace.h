#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace sheaf::query {

// The name of a collection or view within its database.
class Namespace {
 public:
  // Both throw InvalidNamespace for a name that nothing could have.
  Namespace(std::string_view database, std::string_view collection);
  static Namespace parse(std::string_view full_name);

  const std::string& full_name() const { return full_name_; }  // "database.collection"
  std::string_view database() const { return std::string_view(full_name_).substr(0, dot_); }
  std::string_view collection() const { return std::string_view(full_name_).substr(dot_ + 1); }

  // Throws InvalidNamespace for a name with a $, which only the cursor of a command has.
  void check_collection_name() const;
  // Reading under a reserved or overlong name finds nothing, but creating it throws InvalidNamespace.
  void check_creatable() const;
  void check_writable() const;  // The same, and it also refuses the profiler's collection.

  // The database tools read and write the time series NAME as system.buckets.NAME. Nothing for any other name.
  std::optional<Namespace> series_of_buckets() const;

  bool operator==(const Namespace&) const = default;

 private:
  std::string full_name_;
  std::size_t dot_;
};

inline constexpr std::string_view buckets_prefix = "system.buckets.";

// The `ns` of a pipeline that has no collection.
inline constexpr std::string_view no_collection = "$cmd.aggregate";

void check_database_name(std::string_view database);

}  // namespace sheaf::query
