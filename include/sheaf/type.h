#pragma once

#include <cstdint>

namespace sheaf {

/// BSON's types, with BSON's own numbers. Missing stands for a field that is not there, and is never stored.
enum class Type : std::uint8_t {
  Missing = 0x00,
  Double = 0x01,
  String = 0x02,
  Document = 0x03,
  Array = 0x04,
  Binary = 0x05,
  Undefined = 0x06,
  ObjectId = 0x07,
  Bool = 0x08,
  Date = 0x09,
  Null = 0x0A,
  Regex = 0x0B,
  DbPointer = 0x0C,
  Code = 0x0D,
  Symbol = 0x0E,
  CodeWithScope = 0x0F,
  Int32 = 0x10,
  Timestamp = 0x11,
  Int64 = 0x12,
  Decimal = 0x13,
  MaxKey = 0x7F,
  MinKey = 0xFF,
};

}  // namespace sheaf
