#pragma once

#include <string>
#include <string_view>

// What reading and writing mongodump's files share.
namespace sheaf::shell {

// A time series is dumped as the collection of its buckets.
inline constexpr std::string_view buckets_prefix = "system.buckets.";
inline constexpr std::string_view metadata_ending = ".metadata.json";
inline constexpr std::string_view documents_ending = ".bson";
inline constexpr std::string_view unfinished_mark = "UNFINISHED";  // A file that Sheaf's dump has until it is whole.

// What precedes the ending in the names of a collection's files.
std::string file_stem_of(std::string_view collection);

// Whether the collection holds a user's data, and not a server's own state.
inline bool is_dumped(std::string_view database, std::string_view collection) {
  return database != "config" && database != "local" &&
         (!collection.starts_with("system.") || collection == "system.js");
}

}  // namespace sheaf::shell
