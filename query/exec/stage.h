#pragma once

#include <memory>
#include <optional>

#include "engine/bson/view.h"

namespace sheaf::query {

// One step of a running query. It pulls what it needs from the stage before it, so results stream.
class Stage {
 public:
  virtual ~Stage() = default;

  // The document is valid until the next call.
  virtual std::optional<bson::DocumentView> next() = 0;

  // Whether next() is sure to find nothing, as far as that is known without looking. It lets a cursor close together
  // with a batch that is exactly full.
  virtual bool is_known_to_be_done() const { return false; }
};

using StagePtr = std::unique_ptr<Stage>;

}  // namespace sheaf::query
