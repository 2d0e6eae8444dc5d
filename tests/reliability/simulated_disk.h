#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "txn/engine.h"

namespace sheaf::test {

// A disk in memory for one store, which can fail, and which loses in a power cut whatever a real one may. Thread-safe.
//
// Of a file's writes since its last sync, each sector survives or not, in any order, and so may its growth. Of the
// directory's changes since its last sync, the first few survive. A sync that fails drops what it should have written,
// as Linux does, so that the next one succeeds without it.
class SimulatedDisk {
 public:
  enum class Fault { None, Full, NoRoomForTables, NoRoomInManifest, WritesFail, SyncsFail };

  explicit SimulatedDisk(std::uint64_t seed);
  ~SimulatedDisk();

  // With small memtables, so that a short workload meets flushes and compactions.
  txn::EngineOptions engine_options() const;

  // After that many more operations that change something, all of them fail. Reads go on.
  void cut_power_after(std::int64_t operations);
  bool has_power() const;
  void reboot();  // No store may be open.

  void set_fault(Fault fault, std::int64_t after_operations = 0);
  void ignore_syncs_of_logs();

  // Runs on the thread that is about to create a table. No store may be open.
  void before_each_table(std::function<void()> hook);

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace sheaf::test
