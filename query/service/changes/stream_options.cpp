#include "query/service/changes/stream_options.h"

#include "engine/base/fail.h"
#include "query/exec/modify/change_entry.h"
#include "query/lang/common/arguments.h"

namespace sheaf::query {
namespace {

using Image = StreamOptions::Image;

Image read_image(Arguments& options, std::string_view name, bool is_after_change) {
  const std::string_view off = is_after_change ? "default" : "off";
  const std::string_view mode = options.string(name).value_or(off);
  if (mode == off) return Image::Off;
  if (mode == "whenAvailable") return Image::WhenAvailable;
  if (mode == "required") return Image::Required;
  if (mode == "updateLookup" && is_after_change) return Image::Lookup;
  fail(ErrorCode::BadValue, "'{}' is not a value of {}", mode, name);
}

std::optional<ResumeToken> read_start(Arguments& options) {
  const auto resume_after = options.document("resumeAfter");
  const auto start_after = options.document("startAfter");
  const auto time = options.timestamp("startAtOperationTime");
  if (resume_after && start_after)
    fail(ErrorCode::ResumeAfterWithStartAfter, "a stream takes resumeAfter or startAfter, not both");
  if (time && (resume_after || start_after)) {
    fail(ErrorCode::ResumeTokenWithStartTime, "a stream takes a resume token or startAtOperationTime, not both");
  }
  if (time) return {{.position = txn::ChangeLog::Position::before(time->bits)}};
  if (start_after) return ResumeToken::parse(*start_after);
  if (!resume_after) return std::nullopt;
  const ResumeToken token = ResumeToken::parse(*resume_after);
  if (token.kind == ResumeToken::Kind::Invalidate) {
    fail(ErrorCode::InvalidResumeToken, "that event ended its stream: give it as startAfter to begin a new one");
  }
  return token;
}

}  // namespace

StreamOptions StreamOptions::parse(bson::DocumentView given, std::string_view database, std::string_view collection) {
  Arguments options(given, "$changeStream");
  const bool is_everything = options.flag("allChangesForCluster");
  StreamOptions parsed{.database = std::string(is_everything ? "" : database),
                       .collection = std::string(collection),
                       .after = read_start(options),
                       .full_document = read_image(options, "fullDocument", true),
                       .before_change = read_image(options, "fullDocumentBeforeChange", false),
                       .is_expanded = options.flag("showExpandedEvents")};
  for (const std::string_view name : {"showSystemEvents", "showRawUpdateDescription"}) {
    if (options.flag(name)) fail(ErrorCode::NotImplemented, "Sheaf does not support the option {} of a stream", name);
  }
  options.finish();
  if (is_everything && (database != "admin" || !collection.empty())) {
    fail(ErrorCode::InvalidOptions, "allChangesForCluster needs the admin database and no collection");
  }
  if (!is_everything && !can_be_watched(database, collection)) {
    fail(ErrorCode::InvalidNamespace, "admin, config, local and system collections cannot be watched");
  }
  return parsed;
}

bool StreamOptions::covers(std::string_view event_database, std::string_view event_collection) const {
  return (database.empty() || database == event_database) && (collection.empty() || collection == event_collection) &&
         can_be_watched(event_database, event_collection);
}

}  // namespace sheaf::query
