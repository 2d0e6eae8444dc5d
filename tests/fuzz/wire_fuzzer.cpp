#include "query/service/instance.h"
#include "server/connection.h"
#include "tests/fuzz/fuzzer.h"

namespace sheaf::test {
namespace {

class Replay final : public server::Transport {
 public:
  explicit Replay(std::string_view input) : unread_(input) {}

  // In pieces of uneven size, as a network would bring them.
  std::size_t read_some(std::span<char> into) override {
    const std::size_t count = unread_.copy(into.data(), std::min(into.size(), 1 + unread_.size() % 97));
    unread_.remove_prefix(count);
    return count;
  }

  bool write(std::string_view header, std::string_view document) override {
    require(load<std::uint32_t>(header.data()) == header.size() + document.size(), "a reply has the wrong length");
    require(bson::DocumentView(document.data()).contains("ok"), "a reply has no outcome");
    return true;
  }

  bool has_input_within(std::chrono::milliseconds /*time*/) override { return true; }
  void set_idle_timeout(std::chrono::seconds /*timeout*/) override {}

 private:
  std::string_view unread_;
};

}  // namespace

// All that a stranger can reach on a server that requires a login: the framing, the handshake and SCRAM.
void fuzz(std::string_view input) {
  static query::Instance instance("/tmp", {.engine = {.medium = storage::Medium::Memory}});
  static query::Log log([](std::string_view /*line*/) {});
  static const query::Deployment deployment{.requires_login = true, .log = &log};
  query::Peer peer(deployment, {});
  Replay transport(input);
  server::serve_connection(instance, peer, transport);
  require(peer.user() == nullptr, "a stranger has logged in");
}

}  // namespace sheaf::test
