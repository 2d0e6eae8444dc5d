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

// A part of some shared bytes, which it keeps alive. Without an owner it stands for nothing.
struct SharedSlice {
  SharedSlice() = default;
  SharedSlice(SharedBytes whole, std::string_view part) : owner(std::move(whole)), bytes(part) {}
  explicit SharedSlice(SharedBytes whole) : owner(std::move(whole)), bytes(owner ? *owner : std::string_view()) {}

  explicit operator bool() const { return owner != nullptr; }

  SharedBytes owner;
  std::string_view bytes;
};

// Starts loading the beginning of some bytes into the processor's cache. Reading a document's fields one after another
// would otherwise wait for each line of memory in turn.
inline void prefetch(std::string_view bytes) {
  constexpr std::size_t line_size = 64;
  constexpr std::size_t most_bytes = 8 * line_size;
  for (std::size_t at = 0; at < bytes.size() && at < most_bytes; at += line_size) __builtin_prefetch(bytes.data() + at);
}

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
