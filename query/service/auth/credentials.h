#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "engine/bson/builder.h"

namespace sheaf::query {

inline constexpr std::string_view scram_mechanism = "SCRAM-SHA-256";

// What a server keeps of a password under SCRAM-SHA-256 (RFC 5802 and RFC 7677). It cannot be used to log in.
class Credentials {
 public:
  // Throws for a password that is empty, too long or not allowed by SASLprep.
  static Credentials from_password(std::string_view password);
  static Credentials from_bson(bson::DocumentView stored);
  // Makes credentials for a user who does not exist, so that a login does not reveal that. They accept no proof, and
  // have the same salt each time for one name.
  static Credentials decoy(std::string_view user_id);

  void add_fields(bson::Builder& out) const;

  std::int32_t iterations() const { return iterations_; }
  const std::string& salt() const { return salt_; }

  // `transcript` is the RFC's AuthMessage.
  bool accepts(std::string_view client_proof, std::string_view transcript) const;
  std::string server_signature(std::string_view transcript) const;

 private:
  std::int32_t iterations_ = 15'000;
  std::string salt_;
  std::string stored_key_;
  std::string server_key_;
};

std::string secret_bytes(std::size_t count);

}  // namespace sheaf::query
