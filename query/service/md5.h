#pragma once

#include <memory>
#include <string>

struct evp_md_ctx_st;

namespace sheaf::query {

// An MD5 digest, which `dbHash`, `filemd5` and SCRAM-SHA-1 are defined by.
class Md5 {
 public:
  Md5();

  Md5& add(std::string_view bytes);
  std::string finish_as_hex();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

}  // namespace sheaf::query
