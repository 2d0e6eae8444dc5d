#pragma once

#include <fmt/format.h>

#include "sheaf/error.h"

namespace sheaf {

[[noreturn]] void throw_error(ErrorCode code, fmt::string_view format, fmt::format_args arguments);

// Throws an Error with a formatted message. The work is out of line, which keeps callers small.
template <class... Arguments>
[[noreturn]] void fail(ErrorCode code, fmt::format_string<Arguments...> format, Arguments&&... arguments) {
#if FMT_VERSION < 100000
  throw_error(code, format, fmt::make_format_args(arguments...));
#else
  throw_error(code, format.get(), fmt::make_format_args(arguments...));
#endif
}

}  // namespace sheaf
