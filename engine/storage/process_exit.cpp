#include "engine/storage/process_exit.h"

#include <cstdlib>
#include <vector>

#include "engine/base/fork.h"
#include "engine/base/mutex.h"
#include "engine/storage/rocks_instance.h"

namespace sheaf::storage {
namespace {

struct OpenStore {
  RocksInstance* database;
  ProcessIdentity owner;
};

struct OpenStores {
  Mutex mutex;  // Only taken behind a ForkBarrier.
  std::vector<OpenStore> all SHEAF_GUARDED_BY(mutex);
  std::atomic<bool> is_exiting = false;  // Set under the mutex.
};

OpenStores& open_stores() {
  static auto& stores = *new OpenStores();  // Never destroyed, since it is asked after any static may have been.
  return stores;
}

void stop_all() {
  const ForkBarrier barrier;
  OpenStores& stores = open_stores();
  const Lock lock(stores.mutex);
  stores.is_exiting = true;
  for (const auto& [database, owner] : stores.all) {
    if (!owner.is_inherited()) database->stop();
  }
}

}  // namespace

void note_opened(RocksInstance& database) {
  const ForkBarrier barrier;
  // Registered after RocksDB's statics, so that it runs before their destructors.
  [[maybe_unused]] static const int registered = std::atexit(stop_all);
  OpenStores& stores = open_stores();
  const Lock lock(stores.mutex);
  stores.all.push_back({.database = &database});
}

bool is_process_exiting() { return open_stores().is_exiting; }

bool note_closing(RocksInstance& database) {
  const ForkBarrier barrier;
  OpenStores& stores = open_stores();
  const Lock lock(stores.mutex);
  if (stores.is_exiting) return false;
  std::erase_if(stores.all, [&](const OpenStore& store) { return store.database == &database; });
  return true;
}

}  // namespace sheaf::storage
