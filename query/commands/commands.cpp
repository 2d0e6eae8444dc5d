#include "query/commands/commands.h"

#include <algorithm>
#include <vector>

#include "engine/base/fail.h"
#include "query/commands/crud/commands.h"
#include "query/commands/ddl/commands.h"
#include "query/commands/diagnostics/commands.h"
#include "query/commands/sessions/commands.h"
#include "query/commands/users/commands.h"
#include "query/service/dispatch.h"

namespace sheaf::query {
namespace {

std::vector<Command> gather_commands() {
  std::vector<Command> all;
  for (const auto rows :
       {crud_commands(), ddl_commands(), diagnostics_commands(), sessions_commands(), users_commands()}) {
    all.insert(all.end(), rows.begin(), rows.end());
  }
  std::ranges::sort(all, {}, &Command::name);
  return all;
}

}  // namespace

void run_command(Instance& instance, const Request& request, bson::Builder& reply) {
  dispatch(instance, request, find_command, reply);
}

std::span<const Command> all_commands() {
  static const auto& all =
      *new std::vector<Command>(gather_commands());  // Never destroyed, since a static Client may outlive it.
  return all;
}

const Command& find_command(std::string_view name) {
  const std::span<const Command> all = all_commands();
  const auto found = std::ranges::lower_bound(all, name, {}, &Command::name);
  if (found == all.end() || found->name != name) fail(ErrorCode::CommandNotFound, "Sheaf has no command '{}'", name);
  return *found;
}

}  // namespace sheaf::query
