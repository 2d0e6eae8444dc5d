#pragma once

#include "tools/shell/connections.h"
#include "tools/shell/engine.h"
#include "tools/shell/interrupt.h"

namespace sheaf::shell {

// Gives the modules what JavaScript lacks: the store, files and the process. js/loader.js lists the functions' types.
void define_host(ScriptEngine& engine, Connections& connections, const InterruptSignal& interrupt);

}  // namespace sheaf::shell
