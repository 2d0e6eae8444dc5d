#pragma once

#include "sheaf/client.h"

namespace sheaf::query {
class Instance;
}

namespace sheaf::detail {

// Returns the client's store, which lives until it is closed, or null if the client is not embedded.
query::Instance* embedded_instance(const Client& client);

// Starts something that uses the store from threads of its own. What `start` returns is called before the store closes,
// and never in a child of fork(). Throws IllegalOperation unless the client is embedded and open.
using StopService = std::function<void()>;
void add_service(const Client& client, const std::function<StopService(query::Instance&)>& start);

}  // namespace sheaf::detail
