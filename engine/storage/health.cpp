#include "engine/storage/health.h"

#include <algorithm>
#include <utility>

#include "engine/base/fail.h"
#include "engine/storage/status.h"

namespace sheaf::storage {
namespace {

constexpr std::int64_t first_retry_delay_ms = 5;
constexpr std::int64_t longest_retry_delay_ms = 1000;
constexpr std::size_t max_waiting_reports = 16;

constexpr const char* abandonment =
    "memory ran out in the middle of a write, so the store takes no more writes until it is opened again";

}  // namespace

void Health::check_writable() const {
  if (!refuses_writes()) return;
  if (is_read_only_) fail(ErrorCode::IllegalOperation, "the store was opened read-only");
  check(cause(), "write");
}

rocksdb::Status Health::cause() const {
  if (is_abandoned_) return rocksdb::Status::MemoryLimit(abandonment);
  const Lock lock(mutex_);
  return cause_;
}

void Health::note(const rocksdb::Status& cause) {
  const bool is_news = !refuses_writes();
  {
    const Lock lock(mutex_);
    if (!is_stopped_) cause_ = cause;
  }
  if (is_news) report("the store refuses writes: " + cause.ToString());
}

void Health::break_log(const rocksdb::Status& cause) {
  note(cause);
  ++log_faults_;
}

void Health::begin_outage(const rocksdb::Status& cause) {
  note(cause);
  ++outages_;
}

rocksdb::IOStatus Health::retry(const std::function<rocksdb::IOStatus()>& attempt) {
  rocksdb::IOStatus status = attempt();
  if (status.ok() || !wait_to_retry(0)) return status;
  begin_outage(status);
  for (std::int64_t delay_ms = first_retry_delay_ms; !status.ok() && wait_to_retry(delay_ms);) {
    status = attempt();
    delay_ms = std::min(2 * delay_ms, longest_retry_delay_ms);
  }
  end_outage();
  return status;
}

bool Health::wait_to_retry(std::int64_t delay_ms) {
  Lock lock(mutex_);
  return !retrying_changed_.wait_for(lock, std::chrono::milliseconds(delay_ms),
                                     [this]() SHEAF_REQUIRES(mutex_) { return !is_retrying_; });
}

void Health::set_retrying(bool is_retrying) {
  const Lock lock(mutex_);
  is_retrying_ = is_retrying;
  retrying_changed_.notify_all();
}

// It must not allocate.
void Health::abandon() noexcept {
  is_abandoned_ = true;
  is_stopped_ = true;
}

void Health::report(std::string problem) {
  const Lock lock(mutex_);
  if (reports_.size() < max_waiting_reports) reports_.push_back(std::move(problem));
}

std::vector<std::string> Health::take_reports() {
  const Lock lock(mutex_);
  if (is_abandoned_ && !std::exchange(has_reported_abandonment_, true)) reports_.emplace_back(abandonment);
  return std::exchange(reports_, {});
}

void Health::OnBackgroundError(rocksdb::BackgroundErrorReason reason, rocksdb::Status* error) {
  if (error->IsIOError() && reason == rocksdb::BackgroundErrorReason::kCompaction) {
    report("a compaction failed, and will be tried again later: " + error->ToString());
    ++failed_compactions_;
    *error = rocksdb::Status::OK();
    return;
  }
  note(*error);
  is_stopped_ = true;
}

void Health::OnCompactionCompleted(rocksdb::DB* /*db*/, const rocksdb::CompactionJobInfo& job) {
  if (!job.status.IsIOError()) return;
  room_of_failed_compaction_ = job.status.IsNoSpace() ? static_cast<std::int64_t>(job.stats.total_output_bytes) : -1;
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the signature is RocksDB's.
void Health::OnErrorRecoveryBegin(rocksdb::BackgroundErrorReason /*reason*/, rocksdb::Status /*error*/,
                                  bool* by_itself) {
  *by_itself = false;
}

}  // namespace sheaf::storage
