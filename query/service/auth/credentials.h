#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "engine/bson/builder.h"

namespace sheaf::query {

enum class Mechanism { ScramSha1, ScramSha256 };

inline constexpr Mechanism mechanisms[] = {Mechanism::ScramSha1, Mechanism::ScramSha256};

std::string_view name_of(Mechanism mechanism);
std::optional<Mechanism> find_mechanism(std::string_view name);

// What a client gives SCRAM-SHA-1 in place of the password.
std::string digest_password(std::string_view user, std::string_view password);

// What a server keeps of a password under one mechanism (RFC 5802 and RFC 7677). It cannot be used to log in.
class Credentials {
 public:
  // Throws for a password that is empty, too long or not allowed by SASLprep. SCRAM-SHA-1 takes the digest.
  static Credentials from_password(Mechanism mechanism, std::string_view password);
  static Credentials from_bson(Mechanism mechanism, bson::DocumentView stored);
  // Makes credentials for a user who does not exist, so that a login does not reveal that. They accept no proof, and
  // have the same salt each time for one name.
  static Credentials decoy(Mechanism mechanism, std::string_view user_id);

  void add_fields(bson::Builder& out) const;

  std::int32_t iterations() const { return iterations_; }
  const std::string& salt() const { return salt_; }

  // `transcript` is the RFC's AuthMessage.
  bool accepts(std::string_view client_proof, std::string_view transcript) const;
  std::string server_signature(std::string_view transcript) const;

  // What a client sends for accepts(), under SCRAM-SHA-256.
  static std::string client_proof(std::string_view password, const std::string& salt, std::int32_t iterations,
                                  std::string_view transcript);

 private:
  explicit Credentials(Mechanism mechanism);

  Mechanism mechanism_;
  std::int32_t iterations_;
  std::string salt_;
  std::string stored_key_;
  std::string server_key_;
};

std::string sha256(std::string_view bytes);
std::string secret_bytes(std::size_t count);

}  // namespace sheaf::query
