#include "server/daemon/serve.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include <csignal>

#include "engine/base/fail.h"
#include "query/service/stored_setting.h"
#include "server/daemon/allocator.h"
#include "server/daemon/log_output.h"
#include "server/daemon/process.h"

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

// Programs that start mongod wait for its phrases on standard output. That of a holder has only its URI.
void announce(const Flags& flags, std::string_view line) {
  if (flags.holds) return;
  std::printf("%.*s\n", static_cast<int>(line.size()), line.data());
  std::fflush(stdout);
}

query::ServerControls controls_of(const Flags& flags, const LogOutput& output) {
  return {.shut_down = [] { ::kill(::getpid(), SIGTERM); },
          .rotate_log = [&] { flags.renames_log ? output.rotate() : output.reopen(); },
          .announce_primary =
              [&] { announce(flags, "transition to primary complete; database writes are now permitted"); }};
}

}  // namespace

void serve(const Flags& flags, const std::function<void(const Server&)>& on_ready) {
  const sigset_t signals = block_signals();
  raise_descriptor_limit();
  set_up_allocator(/*keeps_freed_memory=*/flags.engine.working_memory_bytes > scarce_working_memory);
  ::umask(S_IRWXG | S_IRWXO);

  LogOutput output(flags.log_path);
  query::Log log([&](std::string_view line) { output.write(line); }, flags.is_quiet);
  const auto report = [&](std::string_view cause) {
    log.write(Severity::Error, "STORAGE", "Background work failed", bson::Builder().add("cause", cause).finish_view());
  };

  // The flags and the addresses come first, so that a failure there leaves the directory untouched.
  query::Parameters trial;
  flags.set_parameters(trial);
  Settings settings = flags.server;
  settings.controls = controls_of(flags, output);
  std::optional<PidFile> pid_file;
  std::optional<query::Instance> instance;
  Server server(settings, log);
  txn::EngineOptions engine = flags.engine;
  engine.release_freed_memory = release_freed_memory;
  const bool is_in_memory = engine.medium == storage::Medium::Memory;
  instance.emplace(
      is_in_memory ? "" : flags.path,
      query::InstanceOptions{
          .engine = engine, .report_failure = report, .log = [&](std::string_view line) { log.write_line(line); }});
  flags.set_parameters(instance->parameters);
  if (flags.logs_changes) instance->engine.change_log().turn_on(instance->shutdown);

  instance->profiler.set_default_level(flags.profile_level);
  instance->profiler.sample_rate = flags.sample_rate;
  try {
    if (engine.medium == storage::Medium::Disk) server.allow_attach(flags.path);
  } catch (const Error& error) {
    if (flags.holds) throw;
    log.write(Severity::Warning, "NETWORK", "Others cannot attach to the directory",
              bson::Builder().add("cause", error.what()).finish_view());
  }
  // The directory is known to be a store's only now.
  if (flags.holds && flags.log_path.empty()) output.move_to(is_in_memory ? "/dev/null" : flags.path + "/.sheaf.log");
  pid_file.emplace(flags.pid_path);
  announce(flags, fmt::format("sheafd: serving {} at {}\nWaiting for connections",
                              is_in_memory ? "from memory" : flags.path, server.uri()));
  if (txn::Transaction reader(instance->engine);
      !settings.replica_set.empty() && query::read_setting(reader, query::replica_set_setting))
    settings.controls.announce_primary();
  log.write(
      Severity::Information, "CONTROL", "Serving",
      bson::Builder().add("version", SHEAF_VERSION).add("dbPath", flags.path).add("uri", server.uri()).finish_view());
  server.start(*instance);
  on_ready(server);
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

}  // namespace sheaf::server
