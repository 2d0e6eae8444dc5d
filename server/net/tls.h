#pragma once

#include <memory>

#include "server/net/socket.h"
#include "server/settings.h"

struct ssl_ctx_st;

namespace sheaf::server {

// A server's certificate, and its rules for clients. Thread-safe.
class Tls {
 public:
  explicit Tls(const TlsSettings& settings);  // Throws InvalidSSLConfiguration, with the file and the cause.

  // Answers a client's handshake, or throws SSLHandshakeFailed. The socket outlives the result, and the thread must
  // block SIGPIPE.
  std::unique_ptr<Transport> accept(Socket& socket) const;

 private:
  std::unique_ptr<ssl_ctx_st, void (*)(ssl_ctx_st*)> context_;
};

}  // namespace sheaf::server
