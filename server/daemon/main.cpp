#include <cstdlib>

#include "engine/base/main_thread.h"
#include "server/daemon/holder.h"
#include "server/daemon/process.h"
#include "server/daemon/serve.h"

int main(int argument_count, char** arguments) try {
  using namespace sheaf::server;
  Flags flags;
  if (const std::optional<int> status = flags.parse(argument_count, arguments)) return *status;
  if (flags.stops_another) {
    stop_server_of(flags.path);
    return 0;
  }
  if (!flags.zone_folder.empty())
    ::setenv("TZDIR", flags.zone_folder.c_str(), 1);  // NOLINT(concurrency-mt-unsafe): no thread has started.
  if (flags.holds) return hold(flags);
  Background background;
  if (const std::optional<int> status = flags.forks ? background.fork() : std::nullopt) return *status;
  return sheaf::run_as_main_thread(main_thread_name, [&] {
    serve(flags, [&](const Server& /*server*/) { background.announce_ready(); });
    return 0;
  });
} catch (const std::exception& error) {
  std::fprintf(stderr, "sheafd: %s\n", error.what());
  return 1;
}
