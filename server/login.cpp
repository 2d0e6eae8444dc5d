#include "server/login.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>

#include "engine/base/fail.h"
#include "query/lang/common/arguments.h"
#include "query/service/monitor/log.h"
#include "txn/engine.h"

namespace sheaf::server {
namespace {

using query::Arguments;
using query::Credentials;
using query::User;

constexpr std::size_t nonce_size = 24;
constexpr std::size_t max_payload_size = 8 * 1024;

// Removes "KEY=VALUE," from the front of `rest`, and returns the value.
std::string_view take_attribute(std::string_view& rest, std::string_view key) {
  if (!rest.starts_with(key)) fail(ErrorCode::BadValue, "the SCRAM message lacks its '{}'", key);
  const std::string_view attribute = rest.substr(0, rest.find(','));
  rest.remove_prefix(std::min(attribute.size() + 1, rest.size()));
  return attribute.substr(key.size());
}

std::string from_base64(std::string_view text) {
  std::string bytes;
  if (!absl::Base64Unescape(std::string(text), &bytes)) fail(ErrorCode::BadValue, "the SCRAM message has bad base64");
  return bytes;
}

std::string read_payload(Arguments& arguments) {
  const bson::ValueView payload = arguments.required("payload");
  if (payload.bytes().size() > max_payload_size) {
    fail(ErrorCode::BadValue, "a payload may have {} bytes", max_payload_size);
  }
  if (payload.is_string()) return from_base64(payload.as_string());
  if (payload.type() != bson::Type::Binary) fail(ErrorCode::TypeMismatch, "a payload is binary, or base64 text");
  return std::string(payload.as_binary().bytes);
}

void add_step(std::string_view payload, bool is_done, bson::Builder& reply) {
  reply.add("conversationId", 1).add("done", is_done);
  reply.add("payload", bson::Value(bson::Binary{.subtype = 0, .bytes = payload}));
}

}  // namespace

bool Login::handles(std::string_view command_name) {
  return command_name == "saslStart" || command_name == "saslContinue" || command_name == "logout";
}

void Login::answer(bson::DocumentView command, bson::Builder& reply) {
  const std::string_view name = command.front().name;
  Arguments arguments(command, name);
  std::optional<Attempt> attempt = std::exchange(attempt_, std::nullopt);  // Any failure ends the attempt.
  reply.reset();
  if (name == "logout") {
    peer_.log_out();
  } else if (name == "saslStart") {
    const std::string_view wanted = arguments.required("mechanism", &Arguments::string);
    const std::optional<query::Mechanism> mechanism = query::find_mechanism(wanted);
    if (!mechanism) fail(ErrorCode::MechanismUnavailable, "Sheaf has no mechanism '{}': use SCRAM-SHA-256", wanted);
    attempt = {.mechanism = *mechanism,
               .database = std::string(arguments.required("$db", &Arguments::string)),
               .skips_empty_exchange = arguments.document_or_empty("options")["skipEmptyExchange"].is_truthy()};
    add_step(challenge(*attempt, read_payload(arguments)), false, reply);
    attempt_ = std::move(attempt);
  } else if (!attempt) {
    fail(ErrorCode::ProtocolError, "saslContinue must follow saslStart on the same connection");
  } else if (attempt->is_proven) {
    add_step({}, true, reply);
  } else {
    add_step(verify(*attempt, read_payload(arguments)), attempt->skips_empty_exchange, reply);
    if (!attempt->skips_empty_exchange) attempt_ = std::move(attempt);
  }
  reply.add("ok", 1.0);
}

std::string Login::challenge(Attempt& attempt, std::string_view greeting) {
  std::string_view rest = greeting;
  const std::string_view binding = take_attribute(rest, "");
  if (binding != "n" && binding != "y") fail(ErrorCode::BadValue, "SCRAM's channel binding is not supported");
  const std::string_view acting_as = take_attribute(rest, "");
  attempt.binding = greeting.substr(0, greeting.size() - rest.size());
  attempt.transcript = rest;

  const std::string_view user = take_attribute(rest, "n=");
  if (!acting_as.empty() && acting_as != fmt::format("a={}", user)) {
    fail(ErrorCode::BadValue, "a user cannot act as another");
  }
  attempt.user = absl::StrReplaceAll(std::string(user), {{"=2C", ","}, {"=3D", "="}});
  attempt.nonce = std::string(take_attribute(rest, "r=")) + absl::Base64Escape(query::secret_bytes(nonce_size));

  const std::optional<User> found = find_user(attempt);
  const Credentials credentials =
      found ? found->credentials.at(attempt.mechanism)
            : Credentials::decoy(attempt.mechanism, User::key_of(attempt.database, attempt.user));
  const std::string challenge =
      fmt::format("r={},s={},i={}", attempt.nonce, absl::Base64Escape(credentials.salt()), credentials.iterations());
  attempt.transcript += ',' + challenge + ',';
  return challenge;
}

std::string Login::verify(Attempt& attempt, std::string_view response) {
  std::string_view rest = response;
  const std::string binding = from_base64(take_attribute(rest, "c="));
  const std::string_view nonce = take_attribute(rest, "r=");
  attempt.transcript += response.substr(0, response.size() - rest.size() - 1);
  const std::string proof = from_base64(take_attribute(rest, "p="));
  if (binding != attempt.binding || nonce != attempt.nonce) refuse(attempt, "the response is to another challenge");

  // The user is read again, because it may have been changed or dropped since the challenge.
  std::optional<User> user = find_user(attempt);
  const Credentials credentials =
      user ? user->credentials.at(attempt.mechanism) : Credentials::decoy(attempt.mechanism, {});
  if (!credentials.accepts(proof, attempt.transcript) || !user) {
    refuse(attempt, user ? "wrong password" : "no such user, or none with that mechanism");
  }
  peer_.log_in(*std::move(user));
  attempt.is_proven = true;
  if (peer_.deployment.logs_connections) log(attempt, {});
  return "v=" + absl::Base64Escape(credentials.server_signature(attempt.transcript));
}

std::optional<User> Login::find_user(const Attempt& attempt) const {
  txn::Transaction reader(engine_);
  std::optional<User> user = User::find(reader, attempt.database, attempt.user);
  return user && user->credentials.contains(attempt.mechanism) ? user : std::nullopt;
}

void Login::log(const Attempt& attempt, std::string_view failure) const {
  bson::Builder attributes;
  attributes.add("client", peer_.route.client).add("user", attempt.user).add("db", attempt.database);
  if (!failure.empty()) attributes.add("cause", failure);
  peer_.deployment.log->write(failure.empty() ? query::Severity::Information : query::Severity::Warning, "ACCESS",
                              failure.empty() ? "Logged in" : "Login refused", attributes.finish_view());
}

void Login::refuse(const Attempt& attempt, std::string_view cause) const {
  log(attempt, cause);
  fail(ErrorCode::AuthenticationFailed,
       "authentication failed: the user, the password or the user's database is wrong");
}

}  // namespace sheaf::server
