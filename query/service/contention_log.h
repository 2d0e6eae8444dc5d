#pragma once

namespace sheaf::query {

struct Operation;

// Logs an operation that has ended, if the log is on and the operation met a conflict, failed a guard or was slow. Of
// what the client sent or the store holds, a line has only the names, the comment and the contended _id.
void log_contention(const Operation& operation);

}  // namespace sheaf::query
