#pragma once

#include <string>
#include <string_view>

#include "engine/base/bytes.h"

namespace sheaf::storage {

// Keys from `lower` up to, and not including, `upper`.
struct KeyRange {
  static KeyRange with_prefix(const std::string& prefix) { return {.lower = prefix, .upper = prefix_end(prefix)}; }
  static KeyRange everything() { return {.upper = "\xFF"}; }  // No key begins with that byte.

  std::string lower;
  std::string upper;
};

}  // namespace sheaf::storage
