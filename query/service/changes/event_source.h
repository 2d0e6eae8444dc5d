#pragma once

#include <optional>

#include "engine/bson/builder.h"
#include "query/exec/modify/change_entry.h"
#include "query/plan/query_context.h"
#include "query/service/changes/stream_options.h"
#include "txn/scan.h"

namespace sheaf::query {

// Turns the entries of the change log into the events of one stream. It reads through the context's transaction, which
// has a snapshot only from the first next() of a batch until end_batch().
class EventSource {
 public:
  // Turns the log on. Throws if the stream cannot start where it is asked to.
  EventSource(QueryContext& context, StreamOptions options);

  // Without the images that were asked for. Nothing at the end of the snapshot.
  std::optional<bson::DocumentView> next();
  // The latest event again, with them. A filter that comes between the two calls saves looking them up.
  bson::DocumentView with_images();

  // Returns once all that the batch has seen is on disk.
  void end_batch();

  bool is_invalidated() const { return is_invalidated_; }
  const ResumeToken& token() const { return token_; }
  const ResumeToken& token_before_latest_event() const { return earlier_token_; }

 private:
  void resume(const ResumeToken& after);
  void require_history();
  bool is_reported(const ChangeEntry& entry) const;
  bool invalidates(const ChangeEntry& entry) const;
  bson::DocumentView begin_event(ResumeToken::Kind kind, txn::ChangeLog::Position position);
  bson::DocumentView make_event(bson::ValueView full_document, bson::ValueView before_change);
  bson::Document look_up();

  QueryContext& context_;
  const StreamOptions options_;
  ResumeToken token_;
  ResumeToken earlier_token_;
  std::optional<txn::Scan> entries_;
  ChangeEntry entry_{};  // Of the latest event. Its views last until entries_ moves.
  bool owes_invalidate_ = false;
  bool is_invalidated_ = false;
  bson::Builder event_;
};

}  // namespace sheaf::query
