#include "query/service/auth/credentials.h"

#include <absl/strings/escaping.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <unicode/unistr.h>
#include <unicode/usprep.h>

#include <algorithm>

#include "engine/base/fail.h"
#include "query/service/md5.h"

namespace sheaf::query {
namespace {

constexpr std::size_t max_password_size = 1024;
constexpr std::int32_t max_normalisation_growth = 18;  // The most that NFKC can lengthen a text, by Unicode's annex 15.

const unsigned char* input(std::string_view bytes) { return reinterpret_cast<const unsigned char*>(bytes.data()); }
unsigned char* output(std::string& bytes) { return reinterpret_cast<unsigned char*>(bytes.data()); }

void check(bool succeeded) {
  if (!succeeded) fail(ErrorCode::InternalError, "OpenSSL could not compute a key");
}

const EVP_MD* algorithm_of(Mechanism mechanism) {
  return mechanism == Mechanism::ScramSha1 ? EVP_sha1() : EVP_sha256();
}
std::size_t key_size_of(Mechanism mechanism) { return EVP_MD_get_size(algorithm_of(mechanism)); }

// These are MongoDB's sizes, and libmongoc refuses any other.
std::size_t salt_size_of(Mechanism mechanism) { return key_size_of(mechanism) - 4; }

std::string hash(Mechanism mechanism, std::string_view bytes) {
  std::string digest(key_size_of(mechanism), 0);
  check(EVP_Digest(bytes.data(), bytes.size(), output(digest), nullptr, algorithm_of(mechanism), nullptr) == 1);
  return digest;
}

std::string sign(Mechanism mechanism, std::string_view key, std::string_view text) {
  std::string signature(key_size_of(mechanism), 0);
  check(HMAC(algorithm_of(mechanism), key.data(), static_cast<int>(key.size()), input(text), text.size(),
             output(signature), nullptr) != nullptr);
  return signature;
}

void check_password(std::string_view password) {
  if (password.size() > max_password_size) fail(ErrorCode::BadValue, "a password may have {} bytes", max_password_size);
  if (password.empty()) fail(ErrorCode::PasswordEmpty, "a password cannot be empty");
}

std::string sasl_prepare(std::string_view password) {
  const icu::UnicodeString given = icu::UnicodeString::fromUTF8(password);
  std::u16string prepared(static_cast<std::size_t>(given.length()) * max_normalisation_growth, 0);
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUStringPrepProfilePointer profile(usprep_openByType(USPREP_RFC4013_SASLPREP, &status));
  const std::int32_t length =
      usprep_prepare(profile.getAlias(), given.getBuffer(), given.length(), prepared.data(),
                     static_cast<std::int32_t>(prepared.size()), USPREP_DEFAULT, nullptr, &status);
  if (U_FAILURE(status) != 0) {
    fail(ErrorCode::PasswordHasForbiddenCharacter, "the password has a character that SASLprep (RFC 4013) forbids");
  }
  std::string text;
  return icu::UnicodeString(prepared.data(), length).toUTF8String(text);
}

std::string salt_password(Mechanism mechanism, std::string_view password, const std::string& salt,
                          std::int32_t iterations) {
  check_password(password);
  const std::string prepared = mechanism == Mechanism::ScramSha1 ? std::string(password) : sasl_prepare(password);
  if (prepared.empty()) fail(ErrorCode::PasswordEmpty, "a password cannot be empty");
  std::string salted(key_size_of(mechanism), 0);
  check(PKCS5_PBKDF2_HMAC(prepared.data(), static_cast<int>(prepared.size()), input(salt),
                          static_cast<int>(salt.size()), iterations, algorithm_of(mechanism),
                          static_cast<int>(salted.size()), output(salted)) == 1);
  return salted;
}

std::string decode(bson::ValueView base64) {
  std::string bytes;
  absl::Base64Unescape(std::string(base64.as_string()), &bytes);
  return bytes;
}

}  // namespace

std::string secret_bytes(std::size_t count) {
  std::string bytes(count, 0);
  check(RAND_bytes(output(bytes), static_cast<int>(count)) == 1);
  return bytes;
}

std::string sha256(std::string_view bytes) { return hash(Mechanism::ScramSha256, bytes); }

std::string_view name_of(Mechanism mechanism) {
  return mechanism == Mechanism::ScramSha1 ? "SCRAM-SHA-1" : "SCRAM-SHA-256";
}

std::optional<Mechanism> find_mechanism(std::string_view name) {
  const Mechanism* found = std::ranges::find(mechanisms, name, name_of);
  return found != std::end(mechanisms) ? std::optional(*found) : std::nullopt;
}

std::string digest_password(std::string_view user, std::string_view password) {
  check_password(password);
  return Md5().add(user).add(":mongo:").add(password).finish_as_hex();
}

Credentials::Credentials(Mechanism mechanism)
    : mechanism_(mechanism), iterations_(mechanism == Mechanism::ScramSha1 ? 10'000 : 15'000) {}

Credentials Credentials::from_password(Mechanism mechanism, std::string_view password) {
  Credentials made(mechanism);
  made.salt_ = secret_bytes(salt_size_of(mechanism));
  const std::string salted = salt_password(mechanism, password, made.salt_, made.iterations_);
  made.stored_key_ = hash(mechanism, sign(mechanism, salted, "Client Key"));
  made.server_key_ = sign(mechanism, salted, "Server Key");
  return made;
}

Credentials Credentials::from_bson(Mechanism mechanism, bson::DocumentView stored) {
  Credentials read(mechanism);
  read.iterations_ = stored["iterationCount"].as_int32();
  read.salt_ = decode(stored["salt"]);
  read.stored_key_ = decode(stored["storedKey"]);
  read.server_key_ = decode(stored["serverKey"]);
  return read;
}

Credentials Credentials::decoy(Mechanism mechanism, std::string_view user_id) {
  static const std::string secret = secret_bytes(SHA256_DIGEST_LENGTH);
  Credentials made(mechanism);
  made.salt_ = sign(mechanism, secret, user_id).substr(0, salt_size_of(mechanism));
  made.stored_key_ = made.server_key_ = secret.substr(0, key_size_of(mechanism));
  return made;
}

void Credentials::add_fields(bson::Builder& out) const {
  out.add("iterationCount", iterations_).add("salt", absl::Base64Escape(salt_));
  out.add("storedKey", absl::Base64Escape(stored_key_)).add("serverKey", absl::Base64Escape(server_key_));
}

bool Credentials::accepts(std::string_view client_proof, std::string_view transcript) const {
  const std::size_t key_size = key_size_of(mechanism_);
  if (client_proof.size() != key_size || stored_key_.size() != key_size) return false;
  std::string client_key = sign(mechanism_, stored_key_, transcript);
  std::ranges::transform(client_key, client_proof, client_key.begin(), std::bit_xor<char>());
  return CRYPTO_memcmp(hash(mechanism_, client_key).data(), stored_key_.data(), key_size) == 0;
}

std::string Credentials::client_proof(std::string_view password, const std::string& salt, std::int32_t iterations,
                                      std::string_view transcript) {
  constexpr Mechanism mechanism = Mechanism::ScramSha256;
  std::string proof = sign(mechanism, salt_password(mechanism, password, salt, iterations), "Client Key");
  std::ranges::transform(proof, sign(mechanism, hash(mechanism, proof), transcript), proof.begin(),
                         std::bit_xor<char>());
  return proof;
}

std::string Credentials::server_signature(std::string_view transcript) const {
  return sign(mechanism_, server_key_, transcript);
}

}  // namespace sheaf::query
