#include "engine/base/fail.h"
#include "query/commands/commands.h"
#include "query/commands/diagnostics/commands.h"
#include "query/service/auth/credentials.h"
#include "query/service/hello.h"
#include "query/service/operation.h"
#include "query/service/replies.h"

namespace sheaf::query {
namespace {

constexpr std::string_view mongodb_series = "8.0";
constexpr std::int32_t mongodb_version_parts[] = {8, 0, 0, 0};

}  // namespace

void run_ping(Operation& operation, bson::Builder& /*reply*/) { operation.arguments.ignore_rest(); }

// For an embedded store. A server answers it before dispatch.
void run_hello(Operation& operation, bson::Builder& reply) {
  operation.arguments.ignore_rest();
  add_limits(operation.instance, reply.add(operation.name == "hello" ? "isWritablePrimary" : "ismaster", true));
}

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
  const bson::DocumentView options =
      operation.subject.is_document() ? operation.subject.as_document() : bson::DocumentView();
  const bool all =
      (operation.subject.is_string() && operation.subject.as_string() == "*") || options["allParameters"].is_truthy();
  const auto add_if_wanted = [&](std::string_view name, bson::ValueView value, bool is_settable) {
    if (operation.arguments.any(name).is_missing() && !all) return;
    if (options["showDetails"].is_truthy()) {
      reply.open_document(name)
          .add("value", value)
          .add("settableAtRuntime", is_settable)
          .add("settableAtStartup", is_settable)
          .close();
    } else {
      reply.add(name, value);
    }
  };
  // The database tools ask for it before they move users. Failing later would leave a restore without its indexes.
  if (!operation.arguments.any("authSchemaVersion").is_missing()) {
    fail(ErrorCode::NotImplemented,
         "Sheaf does not dump or restore users: give mongorestore --nsExclude 'admin.*', and create them anew");
  }
  const std::size_t empty_size = reply.size();
  for (const Parameters::Spec& row : Parameters::rows())
    add_if_wanted(row.name, operation.instance.parameters.get(row), true);
  bson::Builder names(bson::Type::Array);
  for (const Mechanism mechanism : mechanisms) names.push(name_of(mechanism));
  add_if_wanted("authenticationMechanisms", names.finish_value(), false);
  add_if_wanted("featureCompatibilityVersion", bson::Builder().add("version", mongodb_series).finish_value(), false);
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

void run_set_feature_compatibility_version(Operation& operation, bson::Builder& /*reply*/) {
  if (!operation.subject.is_string())
    fail(ErrorCode::TypeMismatch, "{} takes a version, such as '{}'", operation.name, mongodb_series);
  const std::string_view version = operation.subject.as_string();
  if (version == "7.0" || version == "7.3")
    fail(ErrorCode::NotImplemented, "Sheaf does not support the feature compatibility version {}", version);
  if (version != mongodb_series)
    fail(ErrorCode::CompatibilityVersionInvalid, "the only feature compatibility version is {}", mongodb_series);
  if (!operation.arguments.flag("confirm"))
    fail(ErrorCode::CompatibilityVersionNotConfirmed, "{} needs confirm: true", operation.name);
}

}  // namespace sheaf::query
