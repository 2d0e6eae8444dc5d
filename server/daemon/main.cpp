#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "engine/base/fail.h"
#include "engine/base/main_thread.h"
#include "server/daemon/allocator.h"
#include "server/daemon/flags.h"
#include "server/server.h"

namespace sheaf::server {
namespace {

using query::Severity;

// Each connection and each of RocksDB's files takes a descriptor, and the usual soft limit is 1,024.
void raise_descriptor_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

// Whoever gives the server this little wants a low peak more than speed.
constexpr std::size_t scarce_working_memory = std::size_t{32} << 20;

// Blocks the signals. Call it before any thread starts, so that only sigwait() receives them.
sigset_t block_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGUSR1}) sigaddset(&signals, signal);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  return signals;
}

// Where the log goes: a file, or with an empty path standard error. Thread-safe.
class LogOutput {
 public:
  explicit LogOutput(std::string path) : path_(std::move(path)) { reopen(); }

  // Opens the file again, after it has been moved away. If this throws, the log stays where it was.
  void reopen() const {
    if (path_.empty()) return;
    const int opened = ::open(path_.c_str(), O_WRONLY | O_APPEND | O_CREAT, S_IRUSR | S_IWUSR);
    if (opened < 0) {
      fail(ErrorCode::FileStreamFailed, "cannot open {}: {}", path_, std::generic_category().message(errno));
    }
    ::dup2(opened, descriptor_);
    ::close(opened);
  }

  void write(std::string_view line) const {
    ::dprintf(descriptor_, "%.*s\n", static_cast<int>(line.size()), line.data());
  }

 private:
  const std::string path_;
  const int descriptor_ = ::dup(STDERR_FILENO);
};

void serve(const Flags& flags) {
  const sigset_t signals = block_signals();
  raise_descriptor_limit();
  set_up_allocator(/*keeps_freed_memory=*/flags.engine.working_memory_bytes > scarce_working_memory);
  ::umask(S_IRWXG | S_IRWXO);

  const LogOutput output(flags.log_path);
  query::Log log([&](std::string_view line) { output.write(line); }, flags.is_quiet);
  const auto report = [&](std::string_view cause) {
    log.write(Severity::Error, "STORAGE", "Background work failed", bson::Builder().add("cause", cause).finish_view());
  };

  // The flags and the addresses come first, so that a failure there leaves the directory untouched.
  query::Parameters trial;
  flags.set_parameters(trial);
  std::optional<query::Instance> instance;
  Server server(flags.server, log);
  txn::EngineOptions engine = flags.engine;
  engine.release_freed_memory = release_freed_memory;
  instance.emplace(flags.path, query::InstanceOptions{.engine = engine,
                                                      .report_failure = report,
                                                      .log = [&](std::string_view line) { log.write_line(line); }});
  flags.set_parameters(instance->parameters);
  if (flags.logs_changes) instance->engine.change_log().turn_on(instance->shutdown);

  std::printf("sheafd: serving %s at %s\n", flags.path.c_str(), server.uri().c_str());
  std::fflush(stdout);
  log.write(
      Severity::Information, "CONTROL", "Serving",
      bson::Builder().add("version", SHEAF_VERSION).add("dbPath", flags.path).add("uri", server.uri()).finish_view());
  server.start(*instance);
  const MemoryTrimmer trimmer(instance->engine.store().wakefulness());
  for (int received = 0; sigwait(&signals, &received) == 0 && received == SIGUSR1;) {
    try {
      output.reopen();
    } catch (const Error& error) {
      report(error.what());
    }
  }
  log.write(Severity::Information, "CONTROL", "Stopping");
  instance->begin_shutdown();
}

}  // namespace
}  // namespace sheaf::server

int main(int argument_count, char** arguments) try {
  return sheaf::run_as_main_thread("sheafd", [&] {
    sheaf::server::Flags flags;
    if (const std::optional<int> status = flags.parse(argument_count, arguments)) return *status;
    sheaf::server::serve(flags);
    return 0;
  });
} catch (const std::exception& error) {
  std::fprintf(stderr, "sheafd: %s\n", error.what());
  return 1;
}
