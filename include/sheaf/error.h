#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sheaf/error_code.h"

namespace sheaf {

class Document;

/// Every exception of Sheaf's own is an Error. Programs should act on code(): the wording of what() may change.
class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message, std::string details_bson = {})
      : std::runtime_error(message), code_(code), details_bson_(std::move(details_bson)) {}

  ErrorCode code() const noexcept { return code_; }

  /// MongoDB's error labels. After "TransientTransactionError" it is safe to run the whole transaction again.
  std::vector<std::string> labels() const;
  bool has_label(std::string_view label) const;

  /// For DuplicateKey, the fields of the unique index with the values that were taken. Otherwise empty.
  Document duplicate_key() const;

  /// The further fields of the error's reply, such as a validator's `errInfo`.
  Document details() const;

  /// The same as BSON, or no bytes if there are none.
  const std::string& details_bson() const noexcept { return details_bson_; }

 private:
  ErrorCode code_;
  std::string details_bson_;
};

}  // namespace sheaf
