#pragma once

#include <cstdint>

namespace sheaf {

// From the operating system, for ids that must not repeat.
std::uint64_t random_bits();

}  // namespace sheaf
