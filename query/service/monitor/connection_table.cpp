#include "query/service/monitor/connection_table.h"

namespace sheaf::query {

std::int32_t ConnectionTable::open(std::string client) {
  const auto id = static_cast<std::int32_t>(created++ % INT32_MAX + 1);
  const Lock lock(mutex_);
  entries_[id].client = std::move(client);
  return id;
}

void ConnectionTable::name(std::int32_t id, std::string application) {
  const Lock lock(mutex_);
  if (const auto found = entries_.find(id); found != entries_.end()) found->second.application = std::move(application);
}

void ConnectionTable::close(std::int32_t id) {
  const Lock lock(mutex_);
  entries_.erase(id);
}

std::map<std::int32_t, ConnectionTable::Entry> ConnectionTable::list() const {
  const Lock lock(mutex_);
  return entries_;
}

std::int64_t ConnectionTable::size() const {
  const Lock lock(mutex_);
  return std::ssize(entries_);
}

}  // namespace sheaf::query
