#pragma once

#include <stdexcept>
#include <string>
#include <utility>

#include "sheaf/error_code.h"

namespace sheaf {

/// The one exception that Sheaf throws. Programs should act on code(): the wording of what() may change.
class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message, std::string details_bson = {})
      : std::runtime_error(message), code_(code), details_bson_(std::move(details_bson)) {}

  ErrorCode code() const noexcept { return code_; }

  /// Further fields of the error's reply as a BSON document, such as a duplicate's `keyValue`. Empty if it has none.
  const std::string& details_bson() const noexcept { return details_bson_; }

 private:
  ErrorCode code_;
  std::string details_bson_;
};

}  // namespace sheaf
