#pragma once

#include "server/daemon/flags.h"

namespace sheaf::server {

// `sheafd --hold`, which a program starts as its child for as long as it needs a store. It prints one line with a URI,
// and ends at the first byte or the end of its standard input, so also when its parent is killed. Returns the exit
// status. No thread may have started.
//
// The holders of a directory share one server, which the first of them starts. Two locks order them:
//   - The turn is a lock on the directory itself. One holder at a time joins or leaves.
//   - A lease is a shared lock on the file .sheaf.holders. The server waits for the exclusive lock, stops once it has
//     that, and keeps it until it has exited. So a holder that comes too late waits, and then starts the next server.
int hold(Flags flags);

}  // namespace sheaf::server
