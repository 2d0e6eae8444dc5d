#include "query/service/md5.h"

#include <absl/strings/escaping.h>
#include <openssl/evp.h>
#include <openssl/md5.h>

#include "engine/base/fail.h"

namespace sheaf::query {

Md5::Md5() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  if (!context_ || EVP_DigestInit_ex(context_.get(), EVP_md5(), nullptr) != 1)
    fail(ErrorCode::InternalError, "OpenSSL cannot compute MD5");
}

Md5& Md5::add(std::string_view bytes) {
  EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size());
  return *this;
}

std::string Md5::finish_as_hex() {
  std::string digest(MD5_DIGEST_LENGTH, 0);
  EVP_DigestFinal_ex(context_.get(), reinterpret_cast<unsigned char*>(digest.data()), nullptr);
  return absl::BytesToHexString(digest);
}

}  // namespace sheaf::query
