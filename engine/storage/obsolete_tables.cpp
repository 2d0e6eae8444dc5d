#include "engine/storage/obsolete_tables.h"

#include <algorithm>

#include "engine/base/clock.h"

namespace sheaf::storage {
namespace {

std::string name_of(const std::string& path) { return path.substr(path.rfind('/') + 1); }

}  // namespace

bool ObsoleteTables::expects_deletion() const {
  const std::int64_t now_ms = steady_ms();
  const Lock lock(mutex_);
  return std::ranges::any_of(expiries_ms_, [&](const auto& entry) { return now_ms < entry.second; });
}

void ObsoleteTables::OnCompactionCompleted(rocksdb::DB* /*db*/, const rocksdb::CompactionJobInfo& job) {
  if (!job.status.ok()) return;
  const std::int64_t now_ms = steady_ms();
  const Lock lock(mutex_);
  std::erase_if(expiries_ms_, [&](const auto& entry) { return now_ms >= entry.second; });
  for (const std::string& path : job.input_files) expiries_ms_[name_of(path)] = now_ms + release_timeout_ms;
  // A table that only moves to another level is both input and output.
  for (const std::string& path : job.output_files) expiries_ms_.erase(name_of(path));
}

void ObsoleteTables::OnTableFileDeleted(const rocksdb::TableFileDeletionInfo& table) {
  const Lock lock(mutex_);
  expiries_ms_.erase(name_of(table.file_path));
}

}  // namespace sheaf::storage
