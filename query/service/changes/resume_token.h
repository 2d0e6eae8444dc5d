#pragma once

#include "engine/bson/value.h"
#include "txn/change_log.h"

namespace sheaf::query {

// How far a change stream has come. Its text sorts as the events do, and begins as MongoDB's does, with the time.
struct ResumeToken {
  enum class Kind : std::uint8_t {
    Event,       // The entry at `position` has been reported.
    Invalidate,  // So has the end of the stream that it caused.
    Mark,        // Nothing up to `position` remains to be reported.
  };

  static ResumeToken parse(bson::DocumentView token);
  bson::Document to_bson() const;

  txn::ChangeLog::Position position;
  Kind kind = Kind::Mark;

  // Of an event that was split: how many of its fragments have been reported, and how many it has. Otherwise 0.
  std::uint16_t fragment = 0;
  std::uint16_t fragments = 0;
};

}  // namespace sheaf::query
