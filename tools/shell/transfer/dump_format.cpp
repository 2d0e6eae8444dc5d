#include "tools/shell/transfer/dump_format.h"

#include <fmt/format.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <algorithm>

namespace sheaf::shell {
namespace {

// SHA-1, in the Base64 of URLs and without padding.
std::string digest_of(std::string_view name) {
  constexpr std::size_t digits = 27;
  unsigned char digest[SHA_DIGEST_LENGTH];
  unsigned char encoded[digits + 2];
  SHA1(reinterpret_cast<const unsigned char*>(name.data()), name.size(), digest);
  EVP_EncodeBlock(encoded, digest, sizeof digest);
  std::string text(encoded, encoded + digits);
  std::ranges::replace(text, '+', '-');
  std::ranges::replace(text, '/', '_');
  return text;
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
