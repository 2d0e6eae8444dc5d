#pragma once

// All of the embedded library. sheaf/json.h, sheaf/server.h and sheaf/remote.h are included apart.
#include "sheaf/client.h"
#include "sheaf/optimistic.h"
#include "sheaf/typed_collection.h"
