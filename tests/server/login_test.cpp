#include <absl/strings/escaping.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

#include "tests/server/client.h"

namespace sheaf::test {
namespace {

const unsigned char* bytes(const std::string& text) { return reinterpret_cast<const unsigned char*>(text.data()); }
unsigned char* bytes(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

std::string hmac(const std::string& key, const std::string& text) {
  std::string result(32, 0);
  HMAC(EVP_sha256(), key.data(), 32, bytes(text), text.size(), bytes(result), nullptr);
  return result;
}

// The client's last message, by RFC 5802.
std::string respond(const std::string& greeting, const std::string& challenge, const std::string& password) {
  const std::size_t salt_at = challenge.find(",s=");
  std::string salt;
  absl::Base64Unescape(challenge.substr(salt_at + 3, challenge.find(",i=") - salt_at - 3), &salt);
  std::string salted(32, 0);
  PKCS5_PBKDF2_HMAC(password.c_str(), -1, bytes(salt), static_cast<int>(salt.size()), 15'000, EVP_sha256(), 32,
                    bytes(salted));
  std::string proof = hmac(salted, "Client Key");
  std::string stored(32, 0);
  SHA256(bytes(proof), 32, bytes(stored));
  const std::string unproven = "c=biws," + challenge.substr(0, salt_at);
  const std::string signature = hmac(stored, greeting.substr(3) + ',' + challenge + ',' + unproven);
  std::ranges::transform(proof, signature, proof.begin(), std::bit_xor<char>());
  return unproven + ",p=" + absl::Base64Escape(proof);
}

struct Guarded : RunningServer {
  Guarded() : RunningServer({.listen = {.port = 0}, .requires_login = true}) {
    run("{createUser: 'a,b=', pwd: 'hunter2', roles: ['readWrite']}");
  }

  bson::Document step(std::string_view name, const std::string& payload) const {
    return client.run(fmt::format("{{{}: 1, mechanism: 'SCRAM-SHA-256', payload: '{}', $db: 'test'}}", name,
                                  absl::Base64Escape(payload)));
  }

  std::string challenge_for(const std::string& opening) const {
    return std::string(step("saslStart", opening)["payload"].as_binary().bytes);
  }

  bson::Document log_in(const std::string& password) const {
    return step("saslContinue", respond(greeting, challenge_for(greeting), password));
  }

  bool may_read() const { return client.run("{find: 'c', $db: 'test'}").contains("cursor"); }

  const std::string greeting = "n,,n=a=2Cb=3D,r=nonce";
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(login, Guarded)

BOOST_AUTO_TEST_CASE(a_login_lasts_until_logout_or_until_the_user_is_dropped) {
  BOOST_TEST(!may_read());
  BOOST_TEST(log_in("hunter2")["done"] == value("false"));
  BOOST_TEST(step("saslContinue", "")["done"] == value("true"));
  BOOST_TEST(may_read());
  client.run("{logout: 1, $db: 'test'}");
  BOOST_TEST(!may_read());

  log_in("hunter2");
  run("{dropUser: 'a,b='}");
  run("{createUser: 'a,b=', pwd: 'another', roles: ['readWrite']}");
  BOOST_TEST(!may_read());
}

BOOST_AUTO_TEST_CASE(a_wrong_password_and_an_unknown_user_look_alike_to_the_client) {
  const bson::Document refusal = log_in("hunter3");
  BOOST_TEST(refusal["codeName"] == value("'AuthenticationFailed'"));
  BOOST_TEST(at(document(last_logged()), "attr.cause") == value("'wrong password'"));

  const std::string stranger = "n,,n=nobody,r=nonce";
  const std::string first = challenge_for(stranger);
  const std::string second = challenge_for(stranger);
  BOOST_TEST(first.substr(first.find(',')) == second.substr(second.find(',')));
  BOOST_TEST(step("saslContinue", respond(stranger, second, "hunter2")) == refusal);
  BOOST_TEST(!may_read());
}

BOOST_AUTO_TEST_CASE(a_response_serves_one_challenge_only) {
  const std::string response = respond(greeting, challenge_for(greeting), "hunter2");
  challenge_for(greeting);

  BOOST_TEST(step("saslContinue", response)["codeName"] == value("'AuthenticationFailed'"));
  BOOST_TEST(step("saslContinue", response)["codeName"] == value("'ProtocolError'"));
  BOOST_TEST(!may_read());
}

BOOST_AUTO_TEST_CASE(a_malformed_step_gets_an_error) {
  for (const char* opening : {"", "n", "n,,", "n,,n=a", "p=tls-unique,,n=a,r=x", "n,a=root,n=a,r=x"}) {
    BOOST_TEST(step("saslStart", opening)["codeName"] == value("'BadValue'"), opening);
  }
  for (const char* response : {"", "c=biws", "c=biws,r=", "c=!,r=x,p=AA==", "c=biws,r=x,p=!"}) {
    challenge_for(greeting);
    BOOST_TEST(step("saslContinue", response)["codeName"] == value("'BadValue'"), response);
  }
  BOOST_TEST(client.run("{saslStart: 1, mechanism: 'PLAIN', payload: '', $db: 'test'}")["code"] == value("334"));
}

BOOST_AUTO_TEST_CASE(a_large_message_needs_a_login) {
  const std::string large = fmt::format("{{ping: 1, comment: '{}', $db: 'test'}}", std::string(70'000, 'x'));
  BOOST_TEST(Client(server.port()).run(large).empty());

  log_in("hunter2");
  BOOST_TEST(client.run(large)["ok"] == value("1.0"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
