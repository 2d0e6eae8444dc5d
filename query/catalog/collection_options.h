#pragma once

#include <optional>
#include <string>

#include "engine/bson/collator.h"
#include "query/catalog/series.h"
#include "query/lang/common/arguments.h"

namespace sheaf::query {

// What `create` and `collMod` say about a collection or view.
struct CollectionOptions {
  enum class ValidationLevel { Off, Strict, Moderate };
  enum class ValidationAction { Error, Warn };

  struct Cap {
    std::int64_t bytes = 0;
    std::int64_t documents = 0;  // 0 is no limit.
  };

  struct View {
    std::string source;  // A collection or view of the same database.
    bson::Value pipeline;
  };

  // Reads the options of `create`, and leaves other arguments unread.
  static CollectionOptions parse(Arguments& arguments);
  // Reads those of `collMod` on top of the current ones.
  void modify(Arguments& arguments);

  // As listCollections shows them, and as they are stored.
  bson::Document to_bson() const;

  std::optional<Cap> cap;
  bson::Document validator;
  std::optional<ValidationLevel> validation_level;  // Listed only once they have been set.
  std::optional<ValidationAction> validation_action;
  bson::CollatorPtr collator;
  std::optional<View> view;
  std::optional<Series> series;
  std::optional<std::string> clustered_index;        // Its name. Such a collection is scanned in the order of _id.
  std::optional<std::int64_t> expire_after_seconds;  // After the time of a measurement, or a clustered _id.
  bson::Document engine_options;                     // `storageEngine` and `indexOptionDefaults`, as they were given.
  bool keeps_images = false;  // Its entries in the change log hold each document before and after its change.
};

}  // namespace sheaf::query
