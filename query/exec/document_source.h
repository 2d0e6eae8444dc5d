#pragma once

#include <functional>
#include <optional>

#include "engine/bson/view.h"

namespace sheaf::query {

// Gives documents that do not come from a plan, and then nothing. Each stays valid until the next call.
using DocumentSource = std::function<std::optional<bson::DocumentView>()>;

}  // namespace sheaf::query
