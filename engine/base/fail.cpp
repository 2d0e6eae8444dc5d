#include "engine/base/fail.h"

namespace sheaf {

std::string code_name(ErrorCode code) {
  switch (code) {
#define SHEAF_CASE(name, number) \
  case ErrorCode::name:          \
    return #name;
    SHEAF_ERROR_CODES(SHEAF_CASE)
#undef SHEAF_CASE
    default:
      return fmt::format("Location{}", static_cast<int>(code));
  }
}

void throw_error(ErrorCode code, fmt::string_view format, fmt::format_args arguments) {
  throw Error(code, fmt::vformat(format, arguments));
}

}  // namespace sheaf
