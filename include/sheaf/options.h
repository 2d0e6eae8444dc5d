#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "sheaf/document.h"

// Options mean what MongoDB's of the same names do. Set them by name, as in `{.sort = {{"xp", -1}}, .limit = 10}`:
// later versions add members. A `hint` is an index's name or its keys.
namespace sheaf {

struct FindOptions {
  Document projection{};
  Document sort{};
  std::int64_t skip = 0;
  std::int64_t limit = 0;       ///< 0 is none.
  std::int64_t batch_size = 0;  ///< 0 leaves it to the store.
  Value hint = Value::missing();
  Document collation{};
};

struct CountOptions {
  std::int64_t skip = 0;
  std::int64_t limit = 0;  ///< 0 is none.
  Value hint = Value::missing();
  Document collation{};
};

struct DistinctOptions {
  Document collation{};
};

struct AggregateOptions {
  Document let{};
  std::int64_t batch_size = 0;
  Value hint = Value::missing();
  Document collation{};
};

struct UpdateOptions {
  bool upsert = false;
  Array array_filters{};
  Value hint = Value::missing();
  Document collation{};
};

struct DeleteOptions {
  Value hint = Value::missing();
  Document collation{};
};

enum class Return { Before, After };

struct FindAndModifyOptions {
  Document projection{};
  Document sort{};
  bool upsert = false;
  Return returns = Return::Before;  ///< The document as it was, or as the change left it.
  Array array_filters{};
  Value hint = Value::missing();
  Document collation{};
};

struct BulkOptions {
  bool ordered = true;  ///< Whether to stop at the first write that fails.
};

struct IndexOptions {
  std::string name{};  ///< By default made of the keys, as "user_1_time_-1".
  bool unique = false;
  bool sparse = false;
  Document partial_filter{};
  std::optional<std::int32_t> expire_after_seconds{};
  Document collation{};

  /// These three are for a text index.
  Document weights{};
  std::string default_language{};
  std::string language_override{};

  /// The range of each coordinate in a 2d index.
  std::optional<double> min{};
  std::optional<double> max{};
};

struct TimeSeriesOptions {
  std::string time_field{};   ///< Empty if the collection is no time series.
  std::string meta_field{};   ///< The field that names the source of a measurement, if any does.
  std::string granularity{};  ///< "seconds", "minutes" or "hours".
};

struct CreateOptions {
  TimeSeriesOptions time_series{};
  bool clustered = false;  ///< Whether a scan gives the documents in the order of `_id`.
  std::optional<std::int32_t>
      expire_after_seconds{};  ///< After a measurement's time, or a clustered `_id` that is a date.
  Document validator{};
  Document collation{};
};

}  // namespace sheaf
