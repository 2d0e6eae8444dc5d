#pragma once

// RocksDB is not built for exceptions, so an allocation must not fail inside it. The process therefore holds some
// address space in reserve, which it never touches. When operator new fails on a thread that is inside RocksDB, the
// new-handler frees the reserve, and then waits a while for other threads to free more. Elsewhere the handler does what
// the one before it did. While the reserve cannot be taken again, reads and writes fail before they enter RocksDB.
namespace sheaf::storage {

// Takes the reserve if it is not held, or throws bad_alloc. The first call sets the handler.
void require_memory_reserve();

// Marks this thread for as long as it lives. They may nest.
class InsideRocksDB {
 public:
  InsideRocksDB() noexcept;
  InsideRocksDB(const InsideRocksDB&) = delete;
  InsideRocksDB& operator=(const InsideRocksDB&) = delete;
  ~InsideRocksDB();
};

}  // namespace sheaf::storage
