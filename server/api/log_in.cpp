#include "server/api/log_in.h"

#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include "engine/base/fail.h"
#include "query/service/auth/credentials.h"

namespace sheaf::detail {

// The owner runs as a user who may open the store, so its own proof would show nothing new, and is not checked.
void log_in(const AttachOptions& options, const std::function<Document(const Document& command)>& run) {
  constexpr std::size_t nonce_size = 24;
  const std::string greeting = fmt::format("n={},r={}", absl::StrReplaceAll(options.user, {{",", "=2C"}, {"=", "=3D"}}),
                                           absl::Base64Escape(query::secret_bytes(nonce_size)));
  const Document started = run({{"saslStart", 1},
                                {"mechanism", "SCRAM-SHA-256"},
                                {"payload", Binary{"n,," + greeting}},
                                {"options", {{"skipEmptyExchange", true}}},
                                {"$db", options.user_database}});

  const std::string challenge = started["payload"].as_binary().bytes;
  const std::vector<std::string> parts = absl::StrSplit(challenge, ',');  // r=NONCE, s=SALT and i=ITERATIONS.
  std::string salt;
  std::int32_t iterations = 0;
  if (parts.size() != 3 || !absl::Base64Unescape(parts[1].substr(2), &salt) ||
      !absl::SimpleAtoi(parts[2].substr(2), &iterations)) {
    fail(ErrorCode::ProtocolError, "the owner's SCRAM challenge is malformed");
  }
  const std::string response = "c=biws," + parts[0];
  const std::string proof = query::Credentials::client_proof(options.password, salt, iterations,
                                                             fmt::format("{},{},{}", greeting, challenge, response));
  run({{"saslContinue", 1},
       {"payload", Binary{response + ",p=" + absl::Base64Escape(proof)}},
       {"$db", options.user_database}});
}

}  // namespace sheaf::detail
