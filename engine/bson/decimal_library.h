#pragma once

// Intel's decimal library, for the few files that call it. The macros select the variant in libbidgcc000: arguments by
// value, with the rounding mode and the status flags passed to each call.
#define DECIMAL_CALL_BY_REFERENCE 0
#define DECIMAL_GLOBAL_ROUNDING 0
#define DECIMAL_GLOBAL_EXCEPTION_FLAGS 0
#include <bid_conf.h>
#include <bid_functions.h>

#include "engine/bson/decimal.h"

namespace sheaf::bson {

inline BID_UINT128 to_library(Decimal number) { return {{number.low, number.high}}; }
inline Decimal from_library(BID_UINT128 number) { return {.low = number.w[0], .high = number.w[1]}; }

}  // namespace sheaf::bson
