#pragma once

#include <cstdint>

#include "engine/bson/view.h"

// MongoDB's total order over all values. sort_key.h encodes the same order as bytes.
namespace sheaf::bson {

class Collator;

// Types of one rank compare by value, and otherwise the rank decides. The numbers are part of the stored format.
enum class Rank : std::uint8_t {
  MinKey = 10,
  Undefined = 20,  // And missing.
  Null = 30,
  Number = 40,
  String = 50,  // And symbols.
  Document = 60,
  Array = 70,
  Binary = 80,
  ObjectId = 90,
  Bool = 100,
  Date = 110,
  Timestamp = 120,
  Regex = 130,
  DbPointer = 140,
  Code = 150,
  CodeWithScope = 160,
  MaxKey = 240,
};

Rank rank_of(Type type);

// Negative, zero or positive. Numbers compare exactly across types; NaN equals NaN and is below every other number.
// The collator applies to strings at any depth, and never to field names.
int compare(ValueView left, ValueView right, const Collator* collator = nullptr);

inline bool equal(ValueView left, ValueView right, const Collator* collator = nullptr) {
  return compare(left, right, collator) == 0;
}

// The two halves of a CodeWithScope, as a Code and a Document.
struct ScopedCode {
  explicit ScopedCode(ValueView value);

  ValueView code;
  ValueView scope;
};

}  // namespace sheaf::bson
