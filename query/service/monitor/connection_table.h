#pragma once

#include <atomic>
#include <map>
#include <string>

#include "engine/base/mutex.h"

namespace sheaf::query {

// The connections to all servers of one store, and their traffic. Thread-safe.
class ConnectionTable {
 public:
  struct Entry {
    std::string client;
    std::string application;
  };

  std::int32_t open(std::string client);  // Returns the connection's id.
  void name(std::int32_t id, std::string application);
  void close(std::int32_t id);

  std::map<std::int32_t, Entry> list() const;
  std::int64_t size() const;

  std::atomic<std::int64_t> allowed = 0;
  std::atomic<std::int64_t> created = 0;
  std::atomic<std::int64_t> rejected = 0;
  std::atomic<std::int64_t> requests = 0;
  std::atomic<std::int64_t> bytes_in = 0;
  std::atomic<std::int64_t> bytes_out = 0;

 private:
  mutable Mutex mutex_;  // A leaf.
  std::map<std::int32_t, Entry> entries_ SHEAF_GUARDED_BY(mutex_);
};

}  // namespace sheaf::query
