#include "server/net/tls.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include "engine/base/fail.h"

namespace sheaf::server {
namespace {

// OpenSSL queues its errors for each thread. The first is the cause, and one left there would confuse later calls.
std::string take_error() {
  const unsigned long first = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(first)) return std::generic_category().message(ERR_GET_REASON(first));
  const char* reason = ERR_reason_error_string(first);
  return reason != nullptr ? reason : "the connection was lost";
}

void check_loaded(int outcome, std::string_view what, const std::string& file) {
  if (outcome != 1) fail(ErrorCode::InvalidSSLConfiguration, "cannot use the {} in {}: {}", what, file, take_error());
}

// Without this, OpenSSL would ask for the password at the terminal.
int note_encryption(char* /*password*/, int /*size*/, int /*for_writing*/, void* is_encrypted) {
  *static_cast<bool*>(is_encrypted) = true;
  return -1;
}

void load_identity(SSL_CTX* context, const std::string& file) {
  check_loaded(SSL_CTX_use_certificate_chain_file(context, file.c_str()), "PEM certificate", file);
  bool is_encrypted = false;
  SSL_CTX_set_default_passwd_cb(context, note_encryption);
  SSL_CTX_set_default_passwd_cb_userdata(context, &is_encrypted);
  const int outcome = SSL_CTX_use_PrivateKey_file(context, file.c_str(), SSL_FILETYPE_PEM);
  SSL_CTX_set_default_passwd_cb_userdata(context, nullptr);
  if (is_encrypted) {
    fail(ErrorCode::InvalidSSLConfiguration, "the key in {} has a password: decrypt it with `openssl pkey`", file);
  }
  check_loaded(outcome == 1 ? SSL_CTX_check_private_key(context) : outcome, "certificate's private key", file);
}

class TlsTransport final : public Transport {
 public:
  TlsTransport(SSL_CTX* context, Socket& socket) : socket_(socket), session_(SSL_new(context), SSL_free) {
    if (!session_ || SSL_set_fd(session_.get(), socket.descriptor()) != 1 || SSL_accept(session_.get()) != 1) {
      fail(ErrorCode::SSLHandshakeFailed, "the TLS handshake failed: {}", take_error());
    }
  }

  std::size_t read_some(std::span<char> into) override {
    std::size_t count = 0;
    return SSL_read_ex(session_.get(), into.data(), into.size(), &count) == 1 ? count : 0;
  }

  bool has_input_within(std::chrono::milliseconds time) override {
    return SSL_has_pending(session_.get()) == 1 || socket_.has_input_within(time);
  }

  // The header shares a record with the document's beginning, so that a small reply is one packet.
  bool write(std::string_view header, std::string_view document) override {
    const std::string_view beginning = document.substr(0, SSL3_RT_MAX_PLAIN_LENGTH - header.size());
    document.remove_prefix(beginning.size());
    return send(first_record_.assign(header).append(beginning)) && (document.empty() || send(document));
  }

  void set_idle_timeout(std::chrono::seconds timeout) override { socket_.set_idle_timeout(timeout); }

 private:
  bool send(std::string_view bytes) {
    std::size_t count = 0;
    return SSL_write_ex(session_.get(), bytes.data(), bytes.size(), &count) == 1;
  }

  Socket& socket_;
  std::unique_ptr<SSL, void (*)(SSL*)> session_;
  std::string first_record_;
};

}  // namespace

Tls::Tls(const TlsSettings& settings) : context_(SSL_CTX_new(TLS_server_method()), SSL_CTX_free) {
  SSL_CTX* context = context_.get();
  if (context == nullptr) fail(ErrorCode::InvalidSSLConfiguration, "cannot start OpenSSL: {}", take_error());
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_read_ahead(context, 1);
  // Drivers keep their connections, so resuming a session would gain nothing.
  SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(context, 0);
  load_identity(context, settings.certificate_key_file);

  if (const std::string& file = settings.authority_file; !file.empty()) {
    check_loaded(SSL_CTX_load_verify_file(context, file.c_str()), "PEM certificates", file);
    const int if_missing = settings.allows_missing_certificate ? 0 : SSL_VERIFY_FAIL_IF_NO_PEER_CERT;
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER | if_missing, nullptr);
  }
}

std::unique_ptr<Transport> Tls::accept(Socket& socket) const {
  return std::make_unique<TlsTransport>(context_.get(), socket);
}

}  // namespace sheaf::server
