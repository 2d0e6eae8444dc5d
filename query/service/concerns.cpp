#include "query/service/concerns.h"

#include <algorithm>

#include "engine/base/fail.h"
#include "engine/bson/number.h"
#include "query/lang/common/arguments.h"

namespace sheaf::query {
namespace {

// The names of the levels, in the order of the enumerators.
constexpr std::string_view level_names[] = {"local",        "available", "majority",
                                            "linearizable", "snapshot",  "serializable"};

constexpr std::int64_t max_replicas = 50;

void read_provenance(Arguments& fields) {
  constexpr std::string_view sources[] = {"clientSupplied", "customDefault", "getLastErrorDefaults", "implicitDefault",
                                          "internalWriteDefault"};
  const std::optional<std::string_view> source = fields.string("provenance");
  if (source && std::ranges::count(sources, *source) == 0)
    fail(ErrorCode::BadValue, "'{}' is not a provenance", *source);
}

}  // namespace

ReadConcern ReadConcern::parse(bson::DocumentView given, bson::Timestamp latest) {
  Arguments fields(given, "readConcern");
  fields.refuse_null({"afterClusterTime", "atClusterTime"});
  const std::string_view name = fields.string("level").value_or("local");
  const auto* level = std::ranges::find(level_names, name);
  if (level == std::end(level_names)) fail(ErrorCode::BadValue, "there is no read concern level '{}'", name);
  const ReadConcern concern{.level = static_cast<Level>(level - level_names),
                            .at_time = fields.timestamp("atClusterTime")};
  // There is nothing to wait for: a snapshot shows every commit that any client has been told of.
  const auto after_time = fields.timestamp("afterClusterTime");
  read_provenance(fields);
  fields.finish();

  if (concern.at_time && (concern.level != Level::Snapshot || after_time)) {
    fail(ErrorCode::InvalidOptions, "atClusterTime needs the level snapshot, and excludes afterClusterTime");
  }
  if (after_time && (concern.level == Level::Available || concern.level == Level::Linearizable)) {
    fail(ErrorCode::InvalidOptions, "the level {} does not take afterClusterTime", name);
  }
  if (const auto time = after_time ? after_time : concern.at_time;
      time && (time->bits == 0 || time->bits > latest.bits)) {
    fail(ErrorCode::InvalidOptions, "a cluster time cannot be zero or lie in the future");
  }
  return concern;
}

WriteConcern WriteConcern::parse(bson::DocumentView given) {
  Arguments fields(given, "writeConcern");
  const bson::ValueView w = fields.any("w");
  const bool journal = fields.truth("j").value_or(false);
  const bool fsync = fields.truth("fsync").value_or(false);
  read_provenance(fields);
  fields.ignore({"wtimeout"});  // wtimeout bounds the wait for replicas, and there are none.
  fields.finish();
  if (journal && fsync) fail(ErrorCode::FailedToParse, "a write concern takes j or fsync, not both");

  WriteConcern concern;
  if (w.is_number()) {
    const std::int64_t copies = bson::coerce_to_integer(w).value_or(-1);
    if (copies < 0 || copies > max_replicas) fail(ErrorCode::FailedToParse, "w must be from 0 to {}", max_replicas);
    concern.is_durable = copies > 1 || journal || fsync;
    concern.is_acknowledged = copies > 0 || concern.is_durable;
    if (copies > 1) {
      concern.unsatisfiable.emplace(ErrorCode::UnsatisfiableWriteConcern, "Sheaf keeps one copy of the data");
    }
  } else if ((w.is_document() && !w.as_document().empty()) || (w.is_string() && w.as_string() != "majority")) {
    concern.unsatisfiable.emplace(ErrorCode::UnknownReplWriteConcern, "the only named write concern is majority");
  } else if (!w.is_string() && !w.is_nullish()) {
    fail(ErrorCode::FailedToParse, "w must be a number or a string");
  }
  return concern;
}

void DefaultConcerns::take_from(bson::DocumentView setting) {
  Arguments fields(setting, "the default concerns");
  read_level = ReadConcern::parse(fields.document_or_empty("defaultReadConcern"), {}).level;
  is_durable = WriteConcern::parse(fields.document_or_empty("defaultWriteConcern")).is_durable;
}

}  // namespace sheaf::query
