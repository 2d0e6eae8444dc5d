#pragma once

#include <absl/container/inlined_vector.h>

#include <array>
#include <cstdint>
#include <span>
#include <string>

#include "engine/bson/view.h"

namespace sheaf::query {

inline constexpr std::size_t max_key_fields = 32;  // The most fields that an index or a sort may have.

// For each field of a key, a bit for each part of its path that was an array. The top bit also stands for deeper parts.
using ArrayParts = std::array<std::uint32_t, max_key_fields>;

constexpr std::uint32_t array_part_bit(std::size_t part) { return std::uint32_t{1} << (part < 31 ? part : 31); }

struct KeyTuples {
  // One value for each path, tuple after tuple. A path that leads nowhere gives a missing value, and one that ends at
  // an empty array gives undefined.
  absl::InlinedVector<bson::ValueView, 8> values;
  ArrayParts arrays{};
};

// Returns the values by which a document is indexed or sorted: one tuple, or one for each element where the paths meet
// an array. Paths through one array take their values from the same element.
// Throws CannotIndexParallelArrays if the paths meet two arrays side by side.
KeyTuples extract_key_tuples(bson::DocumentView document, std::span<const std::string> paths);

}  // namespace sheaf::query
