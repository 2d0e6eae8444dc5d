#pragma once

#include <optional>

#include "query/service/auth/peer.h"

namespace sheaf::server {

// The server's half of SCRAM (RFC 5802 and RFC 7677) on one connection, as MongoDB's commands carry it:
//
//   saslStart      n,,n=USER,r=NONCE              ->  r=LONGER_NONCE,s=SALT,i=ITERATIONS
//   saslContinue   c=biws,r=LONGER_NONCE,p=PROOF  ->  v=SIGNATURE
//   saslContinue   (empty, from clients that did not ask to skip it)
//
// An unknown user and a wrong password look the same to the client. Only the log tells them apart.
class Login {
 public:
  Login(txn::Engine& engine, query::Peer& peer) : engine_(engine), peer_(peer) {}

  static bool handles(std::string_view command_name);
  void answer(bson::DocumentView command, bson::Builder& reply);

 private:
  struct Attempt {
    query::Mechanism mechanism;
    std::string database;
    std::string user;
    std::string binding;  // What the client must repeat in `c=`.
    std::string nonce;
    std::string transcript;
    bool skips_empty_exchange = false;
    bool is_proven = false;
  };

  std::string challenge(Attempt& attempt, std::string_view greeting);
  std::string verify(Attempt& attempt, std::string_view response);
  std::optional<query::User> find_user(const Attempt& attempt) const;  // Nothing unless the user has that mechanism.
  void log(const Attempt& attempt, std::string_view failure) const;
  [[noreturn]] void refuse(const Attempt& attempt, std::string_view cause) const;

  txn::Engine& engine_;
  query::Peer& peer_;
  std::optional<Attempt> attempt_;
};

}  // namespace sheaf::server
