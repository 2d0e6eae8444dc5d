#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>

namespace sheaf {

static_assert(std::endian::native == std::endian::little, "BSON's numbers are read and written in place");

// Immutable bytes that several owners and threads may share.
using SharedBytes = std::shared_ptr<const std::string>;

inline SharedBytes share(std::string bytes) { return std::make_shared<const std::string>(std::move(bytes)); }

// Little-endian, at any alignment.
template <class Number>
Number load(const char* at) {
  Number number;
  std::memcpy(&number, at, sizeof number);
  return number;
}

template <class Number>
void store(char* at, Number number) {
  std::memcpy(at, &number, sizeof number);
}

template <class Number>
void append_little_endian(std::string& out, Number number) {
  out.append(reinterpret_cast<const char*>(&number), sizeof number);
}

// Big-endian numbers sort as bytes, so keys use them.
template <std::unsigned_integral Number>
void append_big_endian(std::string& out, Number number) {
  const std::uint64_t swapped = __builtin_bswap64(std::uint64_t{number} << (64 - 8 * sizeof number));
  out.append(reinterpret_cast<const char*>(&swapped), sizeof number);
}

template <std::unsigned_integral Number>
Number load_big_endian(const char* at) {
  return static_cast<Number>(__builtin_bswap64(load<Number>(at)) >> (64 - 8 * sizeof(Number)));
}

// The least string above every string that starts with `prefix`, which must have a byte below 0xFF.
inline std::string prefix_end(std::string prefix) {
  while (prefix.back() == '\xFF') prefix.pop_back();
  prefix.back() = static_cast<char>(static_cast<unsigned char>(prefix.back()) + 1);
  return prefix;
}

}  // namespace sheaf
