#include "engine/bson/sort_key.h"

#include <cmath>
#include <span>

#include "engine/bson/collator.h"
#include "engine/bson/number.h"

namespace sheaf::bson {
namespace {

constexpr std::uint64_t sign_bit = std::uint64_t{1} << 63;
constexpr std::size_t decimal_tail_size = 18;

// Where int64 values fall between doubles, at most 1,024 apart.
bool has_integer_gaps(double floor) { return std::abs(floor) >= 0x1p53 && floor >= -0x1p63 && floor < 0x1p63; }

std::uint64_t sortable_bits(double number) {
  const auto bits = std::bit_cast<std::uint64_t>(number == 0 ? 0.0 : number);
  return (bits & sign_bit) != 0 ? ~bits : bits | sign_bit;
}

double from_sortable_bits(std::uint64_t bits) {
  return std::bit_cast<double>((bits & sign_bit) != 0 ? bits ^ sign_bit : ~bits);
}

// Orders the decimals between two neighbouring doubles, which all have one sign and are not zero.
void append_decimal_tail(std::string& out, Decimal number) {
  constexpr Decimal::Coefficient least_with_34_digits =
      Decimal::Coefficient{100'000'000'000'000'000} * 10'000'000'000'000'000;
  Decimal::Parts parts = number.parts();
  for (; parts.coefficient < least_with_34_digits; parts.coefficient *= 10) --parts.exponent;
  const std::size_t start = out.size();
  append_big_endian(out, static_cast<std::uint16_t>(parts.exponent + 0x8000));
  append_big_endian(out, static_cast<std::uint64_t>(parts.coefficient >> 64));
  append_big_endian(out, static_cast<std::uint64_t>(parts.coefficient));
  if (parts.negative) invert(out, start);
}

// The greatest double that is not above the number, then what tells the number from others with that floor.
void append_number(std::string& out, ValueView number) {
  if (is_nan(number)) {
    out.append(9, 0);
    return;
  }
  double floor = 0;
  bool exact = true;
  if (number.type() == Type::Decimal) {
    floor = number.as_decimal().to_double(Decimal::Rounding::Down, &exact);
  } else {
    floor = to_double(number);
    if (number.type() == Type::Int64 && (floor >= 0x1p63 || static_cast<std::int64_t>(floor) > number.as_int64())) {
      floor = std::nextafter(floor, -HUGE_VAL);
    }
  }
  append_big_endian(out, sortable_bits(floor));
  if (has_integer_gaps(floor)) {
    const std::int64_t whole = number.type() == Type::Decimal ? *number.as_decimal().to_integer(Decimal::Rounding::Down)
                                                              : *truncate_to_integer(number);
    append_big_endian(out, static_cast<std::uint16_t>(whole - static_cast<std::int64_t>(floor)));
    exact = exact_integer(number).has_value();
  }
  out.push_back(exact ? 0 : 1);
  if (!exact) append_decimal_tail(out, number.as_decimal());
}

// The whole key of the commonest kind of number, which a double holds exactly.
void append_int32_key(std::string& out, std::int32_t number) {
  char key[1 + sizeof(double) + 1] = {static_cast<char>(Rank::Number)};
  store(key + 1, __builtin_bswap64(sortable_bits(number)));
  out.append(key, sizeof key);
}

void append_escaped(std::string& out, std::string_view text) {
  for (std::size_t zero = text.find('\0'); zero != std::string_view::npos; zero = text.find('\0')) {
    out.append(text.substr(0, zero + 1)).push_back('\xFF');
    text.remove_prefix(zero + 1);
  }
  out.append(text);
}

void append_text(std::string& out, std::string_view text) {
  append_escaped(out, text);
  out.push_back(0);
  out.push_back(0);
}

void append_payload(std::string& out, ValueView value, Rank rank, const Collator* collator) {
  switch (rank) {
    case Rank::Number:
      return append_number(out, value);
    case Rank::String:
      if (collator != nullptr) return append_text(out, collator->sort_key(value.as_string()));
      [[fallthrough]];
    case Rank::Code:
      return append_text(out, value.as_string());
    case Rank::Document:
    case Rank::Array:
      for (const Field field : value.as_document()) {
        const Rank field_rank = rank_of(field.value.type());
        out.push_back(static_cast<char>(field_rank));
        if (rank == Rank::Document) out.append(field.name).push_back(0);
        append_payload(out, field.value, field_rank, collator);
      }
      return out.push_back(0);
    case Rank::Date:
      return append_big_endian(out, static_cast<std::uint64_t>(value.as_date().milliseconds) ^ sign_bit);
    case Rank::Timestamp:
      return append_big_endian(out, value.as_timestamp().bits);
    case Rank::Binary:
    case Rank::DbPointer:
      append_big_endian(out, static_cast<std::uint32_t>(value.bytes().size() - 4));
      out.append(value.bytes().substr(4));
      return;
    case Rank::CodeWithScope: {
      const ScopedCode parts(value);
      append_text(out, parts.code.as_string());
      return append_payload(out, parts.scope, Rank::Document, nullptr);
    }
    default:
      out.append(value.bytes());
  }
}

// Steps over keys without decoding them.
class KeyReader {
 public:
  KeyReader(std::string_view keys, bool descending) : keys_(keys), mask_(descending ? 0xFF : 0) {}

  std::size_t skip_key() {
    skip_payload(static_cast<Rank>(next()));
    return at_;
  }

 private:
  std::uint8_t next() { return static_cast<std::uint8_t>(keys_[at_++]) ^ mask_; }

  std::uint64_t next_number(int bytes) {
    std::uint64_t number = 0;
    while (bytes-- > 0) number = number << 8 | next();
    return number;
  }

  void skip_c_string() { at_ = keys_.find(static_cast<char>(mask_), at_) + 1; }

  void skip_text() {
    do {
      skip_c_string();
    } while (next() != 0);
  }

  void skip_payload(Rank rank) {
    switch (rank) {
      case Rank::Number:
        if (has_integer_gaps(from_sortable_bits(next_number(8)))) at_ += 2;
        if (next() != 0) at_ += decimal_tail_size;
        return;
      case Rank::String:
      case Rank::Code:
        return skip_text();
      case Rank::CodeWithScope:
        skip_text();
        return skip_payload(Rank::Document);
      case Rank::Document:
      case Rank::Array:
        while (const std::uint8_t field_rank = next()) {
          if (rank == Rank::Document) skip_c_string();
          skip_payload(static_cast<Rank>(field_rank));
        }
        return;
      case Rank::Binary:
      case Rank::DbPointer: {
        const std::size_t size = next_number(4);
        at_ += size;
        return;
      }
      case Rank::Regex:
        skip_c_string();
        return skip_c_string();
      case Rank::Bool:
        at_ += 1;
        return;
      case Rank::Date:
      case Rank::Timestamp:
        at_ += 8;
        return;
      case Rank::ObjectId:
        at_ += sizeof(ObjectId);
        return;
      default:
        return;
    }
  }

  std::string_view keys_;
  std::uint8_t mask_;
  std::size_t at_ = 0;
};

Type narrowest_type(double number) {
  if (number != std::trunc(number) || number < -0x1p63 || number >= 0x1p63) return Type::Double;
  return number >= INT32_MIN && number <= INT32_MAX ? Type::Int32 : Type::Int64;
}

// Each of these three turns a key's payload into BSON's bytes, in place.
Type decode_number(std::string& bytes, Type type) {
  const double floor = from_sortable_bits(load_big_endian<std::uint64_t>(bytes.data()));
  if (type == Type::Missing) type = narrowest_type(floor);
  if (type == Type::Double) {
    store(bytes.data(), floor);
  } else {
    const std::int64_t gap = has_integer_gaps(floor) ? load_big_endian<std::uint16_t>(&bytes[8]) : 0;
    store(bytes.data(), static_cast<std::int64_t>(floor) + gap);
  }
  bytes.resize(type == Type::Int32 ? 4 : 8);
  return type;
}

void decode_text(std::string& bytes) {
  std::size_t size = bytes.find('\0');  // Up to the first zero byte, nothing is escaped.
  for (std::size_t at = size; at + 2 < bytes.size(); at += bytes[at] == 0 ? 2 : 1) bytes[size++] = bytes[at];
  bytes.resize(size);
  bytes.insert(0, 4, '\0').push_back('\0');
  store(bytes.data(), static_cast<std::uint32_t>(size + 1));
}

void decode_instant(std::string& bytes, std::uint64_t flipped_bits) {
  store(bytes.data(), load_big_endian<std::uint64_t>(bytes.data()) ^ flipped_bits);
}

}  // namespace

void append_sort_key(std::string& out, ValueView value, const Collator* collator, bool descending) {
  const std::size_t start = out.size();
  if (value.type() == Type::Int32) {
    append_int32_key(out, value.as_int32());
  } else {
    const Rank rank = rank_of(value.type());
    out.push_back(static_cast<char>(rank));
    append_payload(out, value, rank, collator);
  }
  if (descending) invert(out, start);
}

bool can_decode_sort_key(ValueView value, const Collator* collator) {
  switch (rank_of(value.type())) {
    case Rank::Number:
      if (value.type() != Type::Double) return value.is_integer();
      return !is_nan(value) && std::bit_cast<std::uint64_t>(value.as_double()) != sign_bit;  // Nor -0.0.
    case Rank::String:
      return collator == nullptr;
    case Rank::Null:
    case Rank::Binary:
    case Rank::ObjectId:
    case Rank::Bool:
    case Rank::Date:
    case Rank::Timestamp:
      return true;
    default:
      return false;
  }
}

Type usual_type(ValueView value) {
  if (value.is_number()) return narrowest_type(to_double(value));
  return value.type() == Type::Symbol ? Type::String : value.type();
}

ValueView decode_sort_key(std::string_view key, bool descending, Type type, std::string& buffer) {
  const auto rank = static_cast<Rank>(descending ? ~key[0] : key[0]);
  buffer.assign(key.substr(1));
  if (descending) invert(buffer);
  switch (rank) {
    case Rank::Number:
      type = decode_number(buffer, type);
      return {type, buffer};
    case Rank::String:
      decode_text(buffer);
      return {type == Type::Missing ? Type::String : type, buffer};
    case Rank::Binary:
      store(buffer.data(), static_cast<std::uint32_t>(buffer.size() - 5));
      return {Type::Binary, buffer};
    case Rank::Date:
      decode_instant(buffer, sign_bit);
      return {Type::Date, buffer};
    case Rank::Timestamp:
      decode_instant(buffer, 0);
      return {Type::Timestamp, buffer};
    default:
      return {rank == Rank::ObjectId ? Type::ObjectId : rank == Rank::Bool ? Type::Bool : Type::Null, buffer};
  }
}

std::string string_prefix_key(std::string_view text) {
  std::string key(1, static_cast<char>(Rank::String));
  append_escaped(key, text);
  return key;
}

void invert(std::string& key, std::size_t offset) {
  for (char& byte : std::span(key).subspan(offset)) byte = static_cast<char>(~byte);
}

std::size_t sort_key_size(std::string_view keys, bool descending) { return KeyReader(keys, descending).skip_key(); }

}  // namespace sheaf::bson
