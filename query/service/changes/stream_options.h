#pragma once

#include <optional>
#include <string>

#include "query/catalog/namespace.h"
#include "query/service/changes/resume_token.h"

namespace sheaf::query {

// What a $changeStream stage asks for.
struct StreamOptions {
  enum class Image { Off, WhenAvailable, Required, Lookup };

  // A `collection` that is empty stands for the whole database.
  static StreamOptions parse(bson::DocumentView given, std::string_view database, std::string_view collection);

  bool covers(std::string_view event_database, std::string_view event_collection) const;

  std::string database;              // Empty for all of them.
  std::string collection;            // The same.
  std::optional<ResumeToken> after;  // Nothing starts now.
  Image full_document = Image::Off;
  Image before_change = Image::Off;
  bool is_expanded = false;    // showExpandedEvents.
  bool splits_events = false;  // The pipeline ends with $changeStreamSplitLargeEvent.
};

}  // namespace sheaf::query
