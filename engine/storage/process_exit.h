#pragma once

// RocksDB makes some of its statics when it is first opened. A global that is given a store later is destroyed after
// them, and closing the store would then abort. Such a store has its background work stopped while that is still
// possible, and is left unclosed, which loses nothing: its log has every commit. Thread-safe.
namespace sheaf::storage {

class RocksInstance;

void note_opened(RocksInstance& database);

// From then on, the thread that is ending the process may still sync a store, but not read it.
bool is_process_exiting();

// False if it is too late to close it.
[[nodiscard]] bool note_closing(RocksInstance& database);

}  // namespace sheaf::storage
