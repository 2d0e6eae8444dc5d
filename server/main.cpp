#include <malloc.h>
#include <sys/resource.h>

#include <CLI/CLI.hpp>
#include <csignal>

#include "engine/bson/json.h"
#include "engine/fail.h"
#include "query/command/instance.h"
#include "server/server.h"

namespace sheaf::server {
namespace {

struct Flags {
  std::string path;
  std::uint16_t port = 27017;
  std::vector<std::string> parameters;  // As NAME=VALUE.
};

void declare(Flags& flags, CLI::App& app) {
  app.add_option("--dbpath", flags.path, "The data directory, which is created if it is missing")
      ->required()
      ->type_name("DIR");
  app.add_option("--port", flags.port, "The port on 127.0.0.1, or 0 for any free one")
      ->capture_default_str()
      ->type_name("N");
  const auto shorthand_for = [&flags](const char* assignment) {
    return [&flags, assignment] { flags.parameters.emplace_back(assignment); };
  };
  app.add_flag_callback("--serializable", shorthand_for("serializableByDefault=true"),
                        "Makes transactions serializable unless they ask for the level snapshot");
  app.add_flag_callback("--contentionLog", shorthand_for("contentionLog=true"), "Logs conflicts and slow operations");
  const auto log_slow = [&flags](std::uint32_t milliseconds) {
    flags.parameters.emplace_back("contentionLog=true");
    flags.parameters.push_back(fmt::format("slowOpThresholdMs={}", milliseconds));
  };
  app.add_option_function<std::uint32_t>("--slowms", log_slow, "The same, with operations slow from N ms and not 100")
      ->type_name("N");
  std::string names;
  for (const query::Parameters::Row& row : query::Parameters::rows()) names.append("\n  ").append(row.name);
  const auto set_all = [&flags](const std::vector<std::string>& assignments) {
    flags.parameters.insert(flags.parameters.end(), assignments.begin(), assignments.end());
  };
  app.add_option_function<std::vector<std::string>>("--setParameter", set_all, "Sets one of:" + names)
      ->type_name("NAME=VALUE");
  app.set_version_flag("--version", "sheafd " SHEAF_VERSION);
}

void set_parameter(query::Parameters& parameters, std::string_view assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals == std::string_view::npos) fail(ErrorCode::BadValue, "--setParameter takes NAME=VALUE");
  const query::Parameters::Row& row = query::Parameters::row(assignment.substr(0, equals));
  parameters.set(row, bson::from_json(fmt::format(R"({{"value": {}}})", assignment.substr(equals + 1)))["value"]);
}

// Each connection and each of RocksDB's files takes a descriptor, and the usual soft limit is 1,024.
void raise_descriptor_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

// By default glibc hands large blocks back to the kernel at once, and each rewrite of a 100 KB document then costs ten
// times as much in page faults as in work.
void keep_freed_memory() {
  mallopt(M_MMAP_THRESHOLD, 4 << 20);  // NOLINT(concurrency-mt-unsafe): no thread has started.
  mallopt(M_TRIM_THRESHOLD, 8 << 20);  // NOLINT(concurrency-mt-unsafe)
}

// Quoted and escaped, because a message may hold a name that a client chose.
void log(std::string_view message) { std::fputs(fmt::format("sheafd: {:?}\n", message).c_str(), stderr); }

void write_line(std::string_view line) { std::fputs(fmt::format("{}\n", line).c_str(), stderr); }

void serve(const Flags& flags) {
  // Blocked before any thread starts, so that only sigwait() below receives them.
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGINT);
  sigaddset(&stop_signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  raise_descriptor_limit();
  keep_freed_memory();

  // The flags and the port come first, so that a failure there leaves the directory untouched.
  query::Parameters trial;
  for (const std::string& assignment : flags.parameters) set_parameter(trial, assignment);
  std::optional<query::Instance> instance;
  Server server(flags.port, log);
  instance.emplace(flags.path, query::InstanceOptions{.report_failure = log, .log = write_line});
  for (const std::string& assignment : flags.parameters) set_parameter(instance->parameters, assignment);

  server.start(*instance);
  std::printf("sheafd: serving %s at mongodb://127.0.0.1:%d\n", flags.path.c_str(), server.port());
  std::fflush(stdout);

  int received = 0;
  sigwait(&stop_signals, &received);
  instance->begin_shutdown();
}

}  // namespace
}  // namespace sheaf::server

int main(int argument_count, char** arguments) try {
  CLI::App app("Serves a Sheaf data directory to MongoDB drivers, until SIGINT or SIGTERM.", "sheafd");
  sheaf::server::Flags flags;
  sheaf::server::declare(flags, app);
  CLI11_PARSE(app, argument_count, arguments);
  sheaf::server::serve(flags);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "sheafd: %s\n", error.what());
  return 1;
}
