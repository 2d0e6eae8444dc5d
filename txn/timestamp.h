#pragma once

#include <cstdint>

namespace sheaf::txn {

// A position in the order of commits. The bits are those of a BSON Timestamp: seconds since 1970, then a counter.
using Timestamp = std::uint64_t;

}  // namespace sheaf::txn
