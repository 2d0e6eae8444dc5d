#pragma once

#include "sheaf/client.h"

namespace sheaf::query {
class Instance;
}

namespace sheaf::detail {

// Returns the client's store, which lives as long as the client does, or null if the client is remote.
query::Instance* embedded_instance(const Client& client);

}  // namespace sheaf::detail
