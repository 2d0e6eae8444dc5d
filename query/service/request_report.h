#pragma once

#include <cstddef>

namespace sheaf::query {

struct Operation;

// Tells those who watch of a request that has ended: its collection's statistics, the log and the profiler.
void report_request(const Operation& operation, std::size_t reply_bytes);

}  // namespace sheaf::query
