#pragma once

#include <string>
#include <string_view>

// What reading and writing mongodump's files share.
namespace sheaf::shell {

// A time series is dumped as the collection of its buckets.
inline constexpr std::string_view buckets_prefix = "system.buckets.";
inline constexpr std::string_view metadata_ending = ".metadata.json";
inline constexpr std::string_view documents_ending = ".bson";

// Whether the collection holds a user's data, and not a server's own state.
inline bool is_dumped(std::string_view database, std::string_view collection) {
  return database != "config" && database != "local" &&
         (!collection.starts_with("system.") || collection == "system.js");
}

}  // namespace sheaf::shell
