#include "engine/base/fail.h"
#include "query/commands/commands.h"
#include "query/commands/diagnostics/commands.h"
#include "query/service/operation.h"
#include "query/service/replies.h"

namespace sheaf::query {
namespace {

constexpr std::string_view mongodb_series = "8.0";
constexpr std::int32_t mongodb_version_parts[] = {8, 0, 0, 0};

}  // namespace

void run_ping(Operation& operation, bson::Builder& /*reply*/) { operation.arguments.ignore_rest(); }

void run_build_info(Operation& /*operation*/, bson::Builder& reply) {
  reply.add("version", mongodb_version).open_array("versionArray");
  for (const std::int32_t part : mongodb_version_parts) reply.push(part);
  reply.close().add("sheafVersion", SHEAF_VERSION).open_array("modules").close();
  reply.add("bits", 64)
      .add("debug", false)
      .add("maxBsonObjectSize", static_cast<std::int32_t>(bson::max_document_size));
}

void run_list_commands(Operation& /*operation*/, bson::Builder& reply) {
  reply.open_document("commands");
  for (const Command& command : all_commands()) {
    reply.open_document(command.name).add("adminOnly", command.has(Command::AdminOnly)).close();
  }
  reply.close();
}

void run_get_parameter(Operation& operation, bson::Builder& reply) {
  const bool all = operation.subject.is_string() && operation.subject.as_string() == "*";
  const auto is_wanted = [&](std::string_view name) { return !operation.arguments.any(name).is_missing() || all; };
  const std::size_t empty_size = reply.size();
  for (const Parameters::Spec& row : Parameters::rows()) {
    if (is_wanted(row.name)) reply.add(row.name, operation.instance.parameters.get(row));
  }
  if (is_wanted("featureCompatibilityVersion")) {
    reply.open_document("featureCompatibilityVersion").add("version", mongodb_series).close();
  }
  operation.arguments.finish(ErrorCode::InvalidOptions);
  if (reply.size() == empty_size) fail(ErrorCode::InvalidOptions, "getParameter needs the name of a parameter, or '*'");
}

void run_set_parameter(Operation& operation, bson::Builder& reply) {
  for (const Parameters::Spec& row : Parameters::rows()) {
    const bson::ValueView value = operation.arguments.any(row.name);
    if (value.is_missing()) continue;
    // Parameters are set one at a time, so that a failure changes nothing.
    operation.arguments.finish(ErrorCode::InvalidOptions);
    reply.add("was", operation.instance.parameters.get(row));
    return operation.instance.parameters.set(row, value);
  }
  operation.arguments.finish(ErrorCode::InvalidOptions);
  fail(ErrorCode::InvalidOptions, "setParameter needs a parameter and its value");
}

}  // namespace sheaf::query
