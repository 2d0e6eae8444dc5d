#include "query/service/concerns.h"

#include <algorithm>

#include "engine/base/clock.h"
#include "engine/base/fail.h"
#include "engine/bson/number.h"
#include "query/lang/common/arguments.h"

namespace sheaf::query {
namespace {

// The names of the levels, in the order of the enumerators.
constexpr std::string_view level_names[] = {"local",        "available", "majority",
                                            "linearizable", "snapshot",  "serializable"};

constexpr std::int64_t max_replicas = 50;

// Timestamps can run a little ahead of the clock, after restarts in quick succession or if it is set back.
void check_cluster_time(std::optional<bson::Timestamp> time) {
  constexpr std::int64_t slack_seconds = 24 * 60 * 60;
  if (time && (time->bits == 0 || static_cast<std::int64_t>(time->bits >> 32) > wall_ms() / 1000 + slack_seconds)) {
    fail(ErrorCode::InvalidOptions, "a cluster time cannot be zero or lie in the future");
  }
}

}  // namespace

ReadConcern ReadConcern::parse(bson::DocumentView given) {
  Arguments fields(given, "readConcern");
  const std::string_view name = fields.string("level").value_or("local");
  const auto* level = std::ranges::find(level_names, name);
  if (level == std::end(level_names)) fail(ErrorCode::BadValue, "there is no read concern level '{}'", name);
  const ReadConcern concern{.level = static_cast<Level>(level - level_names),
                            .at_time = fields.timestamp("atClusterTime")};
  // There is nothing to wait for: a snapshot shows every commit that any client has been told of.
  const auto after_time = fields.timestamp("afterClusterTime");
  fields.ignore({"provenance"});
  fields.finish();

  if (concern.at_time && (concern.level != Level::Snapshot || after_time)) {
    fail(ErrorCode::InvalidOptions, "atClusterTime needs the level snapshot, and excludes afterClusterTime");
  }
  if (after_time && (concern.level == Level::Available || concern.level == Level::Linearizable)) {
    fail(ErrorCode::InvalidOptions, "the level {} does not take afterClusterTime", name);
  }
  check_cluster_time(after_time ? after_time : concern.at_time);
  return concern;
}

WriteConcern WriteConcern::parse(bson::DocumentView given) {
  Arguments fields(given, "writeConcern");
  const bson::ValueView w = fields.any("w");
  const bool journal = fields.truth("j").value_or(false);
  const bool fsync = fields.truth("fsync").value_or(false);
  fields.ignore({"wtimeout", "provenance"});  // wtimeout bounds the wait for replicas, and there are none.
  fields.finish();
  if (journal && fsync) fail(ErrorCode::FailedToParse, "a write concern takes j or fsync, not both");

  WriteConcern concern;
  if (w.is_number()) {
    const std::int64_t copies = bson::truncate_to_integer(w).value_or(-1);
    if (copies < 0 || copies > max_replicas) fail(ErrorCode::FailedToParse, "w must be from 0 to {}", max_replicas);
    concern.is_durable = copies > 1 || journal || fsync;
    concern.is_acknowledged = copies > 0 || concern.is_durable;
    if (copies > 1) {
      concern.unsatisfiable.emplace(ErrorCode::UnsatisfiableWriteConcern, "Sheaf keeps one copy of the data");
    }
  } else if (w.is_document() || (w.is_string() && w.as_string() != "majority")) {
    concern.unsatisfiable.emplace(ErrorCode::UnknownReplWriteConcern, "the only named write concern is majority");
  } else if (!w.is_string() && !w.is_missing()) {
    fail(ErrorCode::FailedToParse, "w must be a number or a string");
  }
  return concern;
}

}  // namespace sheaf::query
