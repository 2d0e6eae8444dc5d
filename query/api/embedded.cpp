#include "query/api/embedded.h"

#include <filesystem>
#include <thread>

#include "engine/base/clock.h"
#include "engine/base/fail.h"
#include "engine/base/fork.h"
#include "engine/storage/process_exit.h"
#include "query/api/direct_backend.h"
#include "query/commands/commands.h"
#include "query/service/find_by_id.h"
#include "query/service/instance.h"
#include "query/service/repair/salvage.h"
#include "query/service/request.h"

namespace sheaf {
namespace detail {
namespace {

query::InstanceOptions instance_options(const OpenOptions& options, storage::Medium medium) {
  query::InstanceOptions translated{.engine = txn::EngineOptions::with_cache(options.cache_bytes)};
  translated.engine.medium = medium;
  translated.engine.temporary_directory = options.temporary_directory;
  if (options.on_background_error) translated.report_failure = options.on_background_error;
  if (options.on_contention) translated.log = options.on_contention;
  if (options.conflict_wait_ms < 0 || options.slow_ms < 0 || options.change_log_bytes < 0) {
    fail(ErrorCode::BadValue, "conflict_wait_ms, slow_ms and change_log_bytes cannot be negative");
  }
  return translated;
}

// Counts the calls under way, so that closing can wait for them.
class CallGate {
 public:
  class Pass {
   public:
    explicit Pass(CallGate& gate) : gate_(gate) {
      if (gate_.state_.fetch_add(1) < closed) return;
      --gate_.state_;
      fail_as_closed();
    }
    Pass(const Pass&) = delete;
    Pass& operator=(const Pass&) = delete;
    ~Pass() { --gate_.state_; }

   private:
    CallGate& gate_;
  };

  void close() { state_ |= closed; }
  void wait_until_empty() const {
    while (state_ != closed) std::this_thread::sleep_for(std::chrono::microseconds(200));
  }

 private:
  static constexpr std::uint64_t closed = std::uint64_t{1} << 63;

  std::atomic<std::uint64_t> state_ = 0;  // The count, and that bit.
};

// Hands commands to the store on the caller's own thread.
class Embedded final : public DirectBackend {
 public:
  Embedded(const std::string& path, const OpenOptions& options, storage::Medium medium)
      : DirectBackend(options.sync && medium == storage::Medium::Disk),
        instance_(std::make_unique<query::Instance>(path, instance_options(options, medium))),
        knows_threads_(options.detect_deadlocks) {
    query::Parameters& parameters = instance_->parameters;
    parameters.conflict_wait_ms = options.conflict_wait_ms;
    parameters.serializable_by_default = options.serializable ? 1 : 0;
    parameters.logs_contention = options.on_contention ? 1 : 0;
    parameters.slow_ms = options.slow_ms;
    parameters.change_log_bytes = options.change_log_bytes;
  }

  ~Embedded() override {
    // A child of fork() has none of the threads that closing would wait for, and the files are its parent's.
    if (is_inherited()) std::ignore = instance_.release();
    if (!instance_) return;
    if (!storage::is_process_exiting()) end_sessions();
    stop_services();
  }

  void close() override {
    check_process();
    const std::lock_guard lock(closing_mutex_);
    if (!instance_) return;
    gate_.close();
    end_sessions();
    stop_services();
    gate_.wait_until_empty();
    const std::unique_ptr<query::Instance> closing = std::move(instance_);
    txn::Engine& engine = closing->engine;
    if (engine.store().is_abandoned()) engine.store().check_writable();
    engine.sync().wait_for(engine.snapshots().latest_time());
  }

  void add_service(const std::function<StopService(query::Instance&)>& start) {
    check_process();
    const std::lock_guard lock(closing_mutex_);
    if (!instance_) fail_as_closed();
    services_.reserve(services_.size() + 1);
    services_.push_back(start(*instance_));
  }

  query::Instance* instance() {
    check_process();
    return instance_.get();
  }

  std::optional<SharedBytes> try_find_by_id(std::string_view database, std::string_view collection,
                                            bson::DocumentView filter) override {
    check_process();
    const CallGate::Pass pass(gate_);
    return query::try_find_by_id(*instance_, database, collection, filter);
  }

 private:
  Document exchange(bson::Builder& command) override {
    const CallGate::Pass pass(gate_);
    bson::Builder reply;
    query::run_command(
        *instance_, {.command = command.finish_view(), .caller = knows_threads_ ? this_thread() : Caller::None}, reply);
    return Access::finish(reply);
  }

  void end_sessions() noexcept try {
    bson::Builder reply;
    query::run_command(*instance_, {.command = command_to_end_sessions().finish_view()}, reply);
    if (!instance_->engine.write_gate().is_closed()) instance_->expire_idle(steady_ms());
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): they also expire when the store is next open.
  }

  void stop_services() {
    instance_->begin_shutdown();
    for (const StopService& stop : std::exchange(services_, {})) stop();
  }

  std::mutex closing_mutex_;
  std::unique_ptr<query::Instance> instance_;  // It is replaced only with closing_mutex_, once the gate is empty.
  std::vector<StopService> services_;          // Guarded by closing_mutex_.
  CallGate gate_;
  const bool knows_threads_;
};

}  // namespace

query::Instance* embedded_instance(const Client& client) {
  auto* embedded = dynamic_cast<Embedded*>(Access::backend(client).get());
  return embedded != nullptr ? embedded->instance() : nullptr;
}

void add_service(const Client& client, const std::function<StopService(query::Instance&)>& start) {
  auto* embedded = dynamic_cast<Embedded*>(Access::backend(client).get());
  if (embedded == nullptr) fail(ErrorCode::IllegalOperation, "only an embedded store can be served");
  embedded->add_service(start);
}

}  // namespace detail

Client open(const std::string& path, const OpenOptions& options) {
  if (path.empty() || path.find('\0') != std::string::npos) {
    fail(ErrorCode::InvalidPath, "a store's path cannot be empty or hold a zero byte");
  }
  if (path.starts_with("mongodb://") || path.starts_with("mongodb+srv://") || path == ":memory:") {
    fail(ErrorCode::InvalidPath, "sheaf::open takes a directory: use sheaf::connect or sheaf::open_in_memory");
  }
  // The path is made absolute, so that the program may change its working directory.
  std::error_code unknown;
  const std::string absolute = std::filesystem::absolute(path, unknown);
  if (options.must_exist) storage::Directory::require_existing(path);
  const storage::Medium medium = options.read_only ? storage::Medium::ReadOnlyDisk : storage::Medium::Disk;
  return detail::Access::client(std::make_shared<detail::Embedded>(unknown ? path : absolute, options, medium));
}

void Client::close() const { backend_->close(); }

std::vector<std::string> salvage(const std::string& damaged_path, const std::string& new_path) {
  return query::salvage(damaged_path, new_path);
}

Client open_in_memory(const OpenOptions& options) {
  if (options.read_only || options.must_exist)
    fail(ErrorCode::InvalidOptions, "a store in memory is always new, so it takes neither read_only nor must_exist");
  return detail::Access::client(std::make_shared<detail::Embedded>("", options, storage::Medium::Memory));
}

}  // namespace sheaf
