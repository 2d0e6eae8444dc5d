#pragma once

#include "engine/bson/builder.h"

namespace sheaf::query {

class Instance;

inline constexpr std::size_t max_message_size = 48'000'000;

// The fields of the reply to `hello` that do not depend on a connection.
void add_limits(const Instance& instance, bson::Builder& reply);

}  // namespace sheaf::query
