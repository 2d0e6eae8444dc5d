// Just enough BSON to build a request in under a microsecond and to read a reply in place.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>

static_assert(std::endian::native == std::endian::little);

enum class Type : char {
  kMissing = 0x00,
  kDouble = 0x01,
  kString = 0x02,
  kDocument = 0x03,
  kArray = 0x04,
  kBinary = 0x05,
  kObjectId = 0x07,
  kBool = 0x08,
  kDate = 0x09,
  kNull = 0x0A,
  kInt32 = 0x10,
  kTimestamp = 0x11,
  kInt64 = 0x12,
  kDecimal = 0x13,
};

using ObjectId = std::array<char, 12>;
using Uuid = std::array<uint64_t, 2>;
struct Date {
  int64_t millis;
};

template <class T>
std::string_view bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <class T>
T read_as(std::string_view bytes) {
  if (bytes.size() < sizeof(T)) throw std::runtime_error("truncated BSON");
  T value;
  std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

class Array;

// A document under construction: Doc("name", value, "name", value, ...).
class Doc {
 public:
  Doc() = default;

  template <class... Rest>
  Doc(std::string_view name, const Rest&... rest) {
    bytes_.reserve(32 * sizeof...(rest));
    add(name, rest...);
  }

  template <class Value, class... Rest>
  Doc& add(std::string_view name, const Value& value, const Rest&... rest) {
    put(name, value);
    if constexpr (sizeof...(rest) > 0) add(rest...);
    return *this;
  }

  std::string_view bytes() const { return bytes_; }

 private:
  void put(std::string_view name, int32_t value) { append(Type::kInt32, name, bytes_of(value)); }
  void put(std::string_view name, int64_t value) { append(Type::kInt64, name, bytes_of(value)); }
  void put(std::string_view name, bool value) { append(Type::kBool, name, bytes_of(value)); }
  void put(std::string_view name, Date value) { append(Type::kDate, name, bytes_of(value)); }
  void put(std::string_view name, const ObjectId& value) { append(Type::kObjectId, name, bytes_of(value)); }
  void put(std::string_view name, const Uuid& value) {
    append(Type::kBinary, name, {"\20\0\0\0\4", 5}, bytes_of(value));
  }
  void put(std::string_view name, const Doc& value) { append(Type::kDocument, name, value.bytes()); }
  void put(std::string_view name, const Array& value);
  void put(std::string_view name, const char* text) { put(name, std::string_view(text)); }
  void put(std::string_view name, std::string_view text) {
    append(Type::kString, name, bytes_of(int32_t(text.size() + 1)), text, 1);
  }

  // Overwrites the closing zero with an element. Growing the string supplies every zero byte.
  void append(Type type, std::string_view name, std::string_view head, std::string_view body = {}, size_t zeros = 0) {
    const size_t at = bytes_.size() - 1;
    const int32_t size = bytes_.size() + 2 + name.size() + head.size() + body.size() + zeros;
    bytes_.resize(size);
    std::memcpy(bytes_.data(), &size, sizeof size);
    char* out = &bytes_[at];
    *out++ = char(type);
    out += name.copy(out, name.size()) + 1;
    out += head.copy(out, head.size());
    body.copy(out, body.size());
  }

  std::string bytes_{"\5\0\0\0\0", 5};
};

// An array under construction: Array(value, value, ...).
class Array {
 public:
  template <class... Values>
  explicit Array(const Values&... values) {
    (push(values), ...);
  }

  template <class Value>
  void push(const Value& value) {
    items_.add(std::to_string(size_++), value);
  }

  std::string_view bytes() const { return items_.bytes(); }

 private:
  Doc items_;
  int size_ = 0;
};

inline void Doc::put(std::string_view name, const Array& value) { append(Type::kArray, name, value.bytes()); }

// A value inside a received message. Iterating over a document or an array yields its elements.
struct View {
  Type type = Type::kMissing;
  std::string_view name, bytes;

  class Iterator;
  Iterator begin() const;
  std::nullptr_t end() const { return nullptr; }
  View operator[](std::string_view field) const;
  int size() const;
  std::string describe() const;

  explicit operator bool() const { return type != Type::kMissing; }
  bool operator==(const Doc& doc) const { return type == Type::kDocument && bytes == doc.bytes(); }
  std::string_view text() const { return type == Type::kString ? bytes.substr(4, bytes.size() - 5) : ""; }

  int64_t integer() const { return type == Type::kInt64 ? read_as<int64_t>(bytes) : int64_t(number()); }
  double number() const {
    if (type == Type::kInt32) return read_as<int32_t>(bytes);
    if (type == Type::kInt64) return read_as<int64_t>(bytes);
    if (type == Type::kDouble) return read_as<double>(bytes);
    throw std::runtime_error("the reply has no number in \"" + std::string(name) + '"');
  }
};

class View::Iterator {
 public:
  explicit Iterator(std::string_view elements) : rest_(elements) { ++*this; }
  const View& operator*() const { return current_; }
  bool operator==(std::nullptr_t) const { return !current_; }

  void operator++() {
    current_.type = read_as<Type>(rest_);
    if (!current_) return;
    current_.name = rest_.substr(1, rest_.find('\0') - 1);
    rest_ = rest_.substr(std::min(rest_.size(), current_.name.size() + 2));
    current_.bytes = rest_.substr(0, value_size());
    rest_.remove_prefix(current_.bytes.size());
  }

 private:
  size_t value_size() const {
    using enum Type;
    switch (current_.type) {
      case kNull:
        return 0;
      case kBool:
        return 1;
      case kInt32:
        return 4;
      case kDouble:
      case kDate:
      case kTimestamp:
      case kInt64:
        return 8;
      case kObjectId:
        return 12;
      case kDecimal:
        return 16;
      case kDocument:
      case kArray:
        return read_as<uint32_t>(rest_);
      case kString:
        return read_as<uint32_t>(rest_) + size_t{4};
      case kBinary:
        return read_as<uint32_t>(rest_) + size_t{5};
      default:
        throw std::runtime_error("unexpected BSON type in \"" + std::string(current_.name) + '"');
    }
  }

  std::string_view rest_;
  View current_;
};

inline View::Iterator View::begin() const {
  static constexpr char kTerminator = 0;
  const bool has_fields = type == Type::kDocument || type == Type::kArray;
  return Iterator(has_fields ? bytes.substr(4) : std::string_view(&kTerminator, 1));
}

inline View View::operator[](std::string_view field) const {
  for (const View& element : *this) {
    if (element.name == field) return element;
  }
  return {Type::kMissing, field, {}};
}

inline int View::size() const {
  int count = 0;
  for (auto at = begin(); at != end(); ++at) ++count;
  return count;
}

// An abbreviated rendering for failure messages.
inline std::string View::describe() const {
  if (type == Type::kString) return '"' + std::string(text()) + '"';
  if (type == Type::kInt32 || type == Type::kInt64) return std::to_string(integer());
  if (type == Type::kDouble) return std::to_string(number());
  if (type != Type::kDocument && type != Type::kArray) return "_";
  std::string out;
  for (const View& element : *this) {
    if (!out.empty()) out += ", ";
    if (out.size() > 400) return '{' + out + "...}";
    out.append(element.name).append(": ").append(element.describe());
  }
  return '{' + out + '}';
}
