#include "query/catalog/source_runs.h"

#include <algorithm>

namespace sheaf::query {
namespace {

// Each run of a source is twice as long as its last, so that a rare source leaves few ids unused.
constexpr std::uint32_t shortest_run = 16;
constexpr std::uint32_t longest_run = 4096;

constexpr std::size_t most_sources_in_memory = 100'000;

}  // namespace

RecordId SourceRuns::next_id(std::string_view source, std::atomic<RecordId>& last_record) {
  const std::lock_guard lock(mutex_);
  if (runs_.size() > most_sources_in_memory) runs_.clear();
  Run& run = runs_[std::hash<std::string_view>()(source)];
  if (run.left == 0) {
    run.left = run.length = std::clamp(2 * run.length, shortest_run, longest_run);
    run.last_given = last_record.fetch_add(run.length);
  }
  --run.left;
  return ++run.last_given;
}

}  // namespace sheaf::query
