#include "query/service/strict_api.h"

#include <algorithm>
#include <span>

#include "engine/base/fail.h"

namespace sheaf::query {
namespace {

constexpr std::string_view stable_commands[] = {"abortTransaction",
                                                "aggregate",
                                                "bulkWrite",
                                                "collMod",
                                                "commitTransaction",
                                                "count",
                                                "create",
                                                "createIndexes",
                                                "delete",
                                                "drop",
                                                "dropDatabase",
                                                "dropIndexes",
                                                "endSessions",
                                                "explain",
                                                "find",
                                                "findAndModify",
                                                "findandmodify",
                                                "getMore",
                                                "hello",
                                                "insert",
                                                "killCursors",
                                                "listCollections",
                                                "listDatabases",
                                                "listIndexes",
                                                "ping",
                                                "refreshSessions",
                                                "update"};
constexpr std::string_view unstable_of_find[] = {"awaitData",   "max",       "min",          "noCursorTimeout",
                                                 "oplogReplay", "returnKey", "showRecordId", "tailable"};
constexpr std::string_view unstable_of_create[] = {"autoIndexId", "flags", "indexOptionDefaults",
                                                   "max",         "size",  "storageEngine"};
constexpr std::string_view unstable_of_index_change[] = {"forceNonUnique", "prepareUnique", "unique"};
constexpr std::string_view unstable_stages[] = {"$currentOp", "$indexStats", "$listLocalSessions", "$listSessions",
                                                "$planCacheStats"};
constexpr std::string_view unstable_statistics[] = {"latencyStats", "queryExecStats", "storageStats"};
constexpr std::string_view stable_metadata[] = {"geoNearDistance", "geoNearPoint", "randVal", "recordId", "sortKey"};

[[noreturn]] void refuse_unstable(std::string_view what) {
  fail(ErrorCode::APIStrictError, "apiStrict is true, and {} is not in API version 1", what);
}

bson::DocumentView fields_in(bson::ValueView value) {
  return value.is_container() ? value.as_document() : bson::DocumentView();
}

void refuse_fields(bson::DocumentView given, std::span<const std::string_view> names) {
  for (const std::string_view name : names) {
    if (given.contains(name)) refuse_unstable(name);
  }
}

// Stages stand at any depth, in sub-pipelines, and $meta in any expression.
void check_operators(bson::DocumentView fields) {
  for (const auto [name, value] : fields) {
    if (std::ranges::count(unstable_stages, name) > 0) refuse_unstable(name);
    if (name == "$changeStream" && fields_in(value).contains("showExpandedEvents"))
      refuse_unstable("showExpandedEvents");
    if (name == "$collStats") refuse_fields(fields_in(value), unstable_statistics);
    if (name == "$meta" && value.is_string() && std::ranges::count(stable_metadata, value.as_string()) == 0)
      refuse_unstable(value.as_string());
    if (name != "$literal") check_operators(fields_in(value));
  }
}

void check_index_types(bson::DocumentView indexes) {
  for (const bson::Field index : indexes) {
    for (const auto [path, type] : fields_in(fields_in(index.value)["key"])) {
      if (type.is_string() && type.as_string() == "text") refuse_unstable("a text index");
    }
  }
}

}  // namespace

void check_strict_api(bson::DocumentView command) {
  const auto [name, subject] = command.front();
  if (std::ranges::count(stable_commands, name) == 0) refuse_unstable(name);
  if (name == "find") refuse_fields(command, unstable_of_find);
  if (name == "create") refuse_fields(command, unstable_of_create);
  if (name == "createIndexes") check_index_types(fields_in(command["indexes"]));
  if (name == "aggregate" && command.contains("explain")) refuse_unstable("explain");
  if (name == "collMod") refuse_fields(fields_in(command["index"]), unstable_of_index_change);
  if (name != "find" && subject.is_string() && subject.as_string() == "system.js") refuse_unstable("system.js");
  for (const std::string_view field : {"pipeline", "projection"}) check_operators(fields_in(command[field]));
}

}  // namespace sheaf::query
