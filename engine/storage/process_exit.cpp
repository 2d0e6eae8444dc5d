#include "engine/storage/process_exit.h"

#include <rocksdb/convenience.h>

#include <cstdlib>
#include <mutex>
#include <vector>

namespace sheaf::storage {
namespace {

struct OpenStores {
  std::mutex mutex;  // Guards the rest.
  std::vector<rocksdb::DB*> all;
  bool is_exiting = false;
};

OpenStores& open_stores() {
  static auto& stores = *new OpenStores();  // Never destroyed, since it is asked after any static may have been.
  return stores;
}

void stop_all() {
  OpenStores& stores = open_stores();
  const std::lock_guard lock(stores.mutex);
  stores.is_exiting = true;
  for (rocksdb::DB* db : stores.all) rocksdb::CancelAllBackgroundWork(db, true);
}

}  // namespace

void note_opened(rocksdb::DB& db) {
  // Registered after RocksDB's statics, so that it runs before their destructors.
  [[maybe_unused]] static const int registered = std::atexit(stop_all);
  OpenStores& stores = open_stores();
  const std::lock_guard lock(stores.mutex);
  stores.all.push_back(&db);
}

bool is_process_exiting() {
  OpenStores& stores = open_stores();
  const std::lock_guard lock(stores.mutex);
  return stores.is_exiting;
}

bool note_closing(rocksdb::DB& db) {
  OpenStores& stores = open_stores();
  const std::lock_guard lock(stores.mutex);
  if (!stores.is_exiting) std::erase(stores.all, &db);
  return !stores.is_exiting;
}

}  // namespace sheaf::storage
