#include "tools/shell/transfer/dump_format.h"

#include <absl/strings/escaping.h>
#include <fmt/format.h>
#include <openssl/sha.h>

namespace sheaf::shell {
namespace {

// SHA-1, in the Base64 of URLs and without padding.
std::string digest_of(std::string_view name) {
  unsigned char digest[SHA_DIGEST_LENGTH];
  SHA1(reinterpret_cast<const unsigned char*>(name.data()), name.size(), digest);
  return absl::WebSafeBase64Escape({reinterpret_cast<const char*>(digest), sizeof digest});
}

}  // namespace

// As mongodump makes it: escaped and, if that is too long for a file, cut short and ended by the name's digest.
std::string file_stem_of(std::string_view collection) {
  constexpr std::size_t longest = 238;
  std::string escaped;
  for (const unsigned char c : collection) {
    escaped += std::isalnum(c) != 0 || std::string_view("-_.~").find(static_cast<char>(c)) != std::string_view::npos
                   ? std::string(1, static_cast<char>(c))
                   : fmt::format("%{:02X}", c);
  }
  if (escaped.size() <= longest) return escaped;
  const std::string ending = "%24" + digest_of(collection);
  return escaped.substr(0, longest - ending.size()) + ending;
}

}  // namespace sheaf::shell
