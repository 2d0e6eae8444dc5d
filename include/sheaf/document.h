#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <iterator>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sheaf/error.h"
#include "sheaf/string_view.h"
#include "sheaf/types.h"

// Documents, arrays and values are immutable and cheap to copy, and threads may share them. A part shares the bytes of
// the whole and keeps them alive.
//
// Braces always mean a document, and an array is sheaf::array(...):
//
//   Document user{{"name", "Ada"}, {"address", {{"city", "London"}}}, {"tags", array("a", "b")}};
namespace sheaf {

class Array;
class TemporaryValue;
class Value;
struct Field;

namespace detail {
struct Access;
template <class Item>
class Iterator;

template <class Number>
concept Integer = std::integral<Number> && !std::same_as<Number, bool> && !std::same_as<Number, char>;

// sheaf/mapping.h gives it `to_value` for containers, enums, times and structs.
template <class Object>
struct Conversion {};
}  // namespace detail

enum class JsonFormat {
  Relaxed,    ///< Numbers are JSON's, with all their digits. A small int64 reads back as an int32.
  Canonical,  ///< Keeps every type.
};

/// Named values, in order. Always valid BSON, at most 200 levels deep.
class Document {
 public:
  Document() = default;

  /// Throws BadValue for a zero byte in a name, NoSuchKey for a missing value, and Overflow if it is nested too deeply.
  Document(std::initializer_list<Field> fields);
  static Document from_fields(const std::vector<Field>& fields);

  /// Reads one object of Extended JSON, in either format. Throws FailedToParse, with the place or the value at fault.
  static Document from_json(std::string_view text);
  /// Checks and copies exactly one document. Throws InvalidBSON.
  static Document from_bson(std::string_view bytes);

  /// One line of Extended JSON. A byte that is not UTF-8 becomes U+FFFD.
  std::string to_json(JsonFormat format = JsonFormat::Relaxed) const;
  std::string_view bson() const;
  /// The dotted path of the first name or string that is not UTF-8, if there is one. The store takes any bytes.
  std::optional<std::string> find_invalid_text() const;

  /// The first field with this name, or a missing value. A dot means nothing here: write `user["address"]["city"]`.
  Value operator[](std::string_view name) const&;
  TemporaryValue operator[](std::string_view name) &&;
  bool contains(std::string_view name) const;

  /// A copy in which the field has this value. A new field goes last.
  [[nodiscard]] Document with(std::string_view name, const Value& value) const;
  [[nodiscard]] Document without(std::string_view name) const;

  bool empty() const;
  std::size_t size() const;  ///< Counts the fields, one by one.
  detail::Iterator<Field> begin() const;
  detail::Iterator<Field> end() const;

  /// As the store compares: the order of fields counts, and 1 equals 1.0. To tell types apart, compare bson().
  bool operator==(const Document& other) const;

 private:
  friend struct detail::Access;

  std::shared_ptr<const char> bytes_;  // Null for an empty document.
};

/// Values in order. Make one with sheaf::array(...).
class Array {
 public:
  Array() = default;

  /// Of the elements of any container.
  template <class Range>
  static Array from(const Range& elements);

  /// A missing value past the end. Like size(), it walks the elements: a range-for visits them all in one pass.
  Value operator[](std::size_t position) const&;
  TemporaryValue operator[](std::size_t position) &&;

  bool empty() const { return fields_.empty(); }
  std::size_t size() const { return fields_.size(); }
  detail::Iterator<Value> begin() const;
  detail::Iterator<Value> end() const;

  bool operator==(const Array&) const = default;

 private:
  friend struct detail::Access;

  static Array from_values(const std::vector<Value>& elements);

  Document fields_;
};

/// A value of any type, or the absence of one.
class Value {
 public:
  Value(std::initializer_list<Field> fields) : Value(Document(fields)) {}
  Value(const Document& document);
  Value(const Array& array);
  Value(std::nullptr_t) : type_(Type::Null) {}
  Value(const char* text);
  Value(std::string_view text);
  Value(const std::string& text) : Value(std::string_view(text)) {}
  Value(const TemporaryString& text) : Value(std::string_view(text)) {}
  Value(const ObjectId& id);
  Value(Date date);
  Value(Decimal number);
  Value(Timestamp timestamp);
  Value(const Binary& binary);
  Value(const Regex& regex);

  template <std::same_as<bool> Bool>
  Value(Bool flag) : Value(Type::Bool, &flag, sizeof flag) {}
  template <std::floating_point Number>
  Value(Number number) : Value(of_double(number)) {}

  /// An int32 if every number of that C++ type fits in one, and otherwise an int64. BSON has no unsigned numbers, so
  /// one of 2^63 or more throws Overflow.
  template <detail::Integer Number>
    requires(sizeof(Number) <= sizeof(std::int64_t))
  Value(Number number)
      : Value(std::in_range<std::int32_t>(std::numeric_limits<Number>::max())
                  ? of_int32(static_cast<std::int32_t>(number))
              : std::is_signed_v<Number> ? of_int64(static_cast<std::int64_t>(number))
                                         : of_unsigned(static_cast<std::uint64_t>(number))) {}

  /// Of a container, an enum, a time or a struct: see sheaf/mapping.h.
  template <class Object>
    requires requires { &detail::Conversion<Object>::to_value; }
  Value(const Object& object) : Value(detail::Conversion<Object>::to_value(object)) {}

  // There is no move, which would leave a value with a type and no bytes.
  Value(const Value&) = default;
  Value& operator=(const Value&) = default;

  /// What a field that is not there reads as. It cannot be put into a document, so a misspelt name never turns a filter
  /// into one that matches everything.
  static Value missing() { return Value(Type::Missing, "", 0); }

  /// As Document's, for any one value. This is also how to make the rare types: `from_json(R"({"$minKey": 1})")`.
  static Value from_json(std::string_view text);
  std::string to_json(JsonFormat format = JsonFormat::Relaxed) const;

  Type type() const { return type_; }
  bool is_missing() const { return type_ == Type::Missing; }
  bool is_null() const { return type_ == Type::Null; }

  /// Each throws NoSuchKey for a missing value, and TypeMismatch for one of another type.
  bool as_bool() const;
  std::int64_t as_int64() const;  ///< Takes a number of any type that is exactly such an integer.
  double as_double() const;       ///< Takes any number, and rounds it.
  Decimal as_decimal() const;     ///< Takes any number.
  StringView as_string() const;   ///< Valid as long as this value, or the document that it came from.
  Document as_document() const;
  Array as_array() const;
  ObjectId as_object_id() const;
  Date as_date() const;
  Timestamp as_timestamp() const;
  Binary as_binary() const;
  Regex as_regex() const;

  /// Reads it as any type of sheaf/mapping.h, as in `as<int>()`, and throws if that would lose something.
  template <class Object>
  Object as() const;

  /// A field of a document or an element of an array. Missing if there is none, whatever this value is.
  Value operator[](std::string_view name) const;
  template <detail::Integer Position>
  Value operator[](Position position) const {
    if (type_ != Type::Array) return missing();
    const Array elements = as_array();
    return elements[static_cast<std::size_t>(position)];
  }

  /// As the store compares: 1 equals 1.0.
  bool operator==(const Value& other) const;

 private:
  friend class TemporaryValue;
  friend struct detail::Access;

  Value(Type type, const void* bytes, std::size_t size);  // Copies them.
  static Value of_int32(std::int32_t number) { return Value(Type::Int32, &number, sizeof number); }
  static Value of_int64(std::int64_t number) { return Value(Type::Int64, &number, sizeof number); }
  static Value of_double(double number) { return Value(Type::Double, &number, sizeof number); }
  static Value of_unsigned(std::uint64_t number);

  std::shared_ptr<const char> shared_;  // Null if the bytes are in small_.
  std::uint32_t size_ = 0;
  Type type_;
  char small_[27] = {};
};

/// A part of a document that is about to be destroyed, as in `(*users.find_one())["name"]`. It is a Value, whose
/// strings are safe to keep.
class TemporaryValue : public Value {
 public:
  explicit TemporaryValue(const Value& value) : Value(value) {}
  using Value::operator=;

  StringView as_string() const& { return Value::as_string(); }
  TemporaryString as_string() &&;

  Value operator[](std::string_view name) const& { return Value::operator[](name); }
  TemporaryValue operator[](std::string_view name) && { return TemporaryValue(Value::operator[](name)); }
  Value operator[](detail::Integer auto position) const& { return Value::operator[](position); }
  TemporaryValue operator[](detail::Integer auto position) && { return TemporaryValue(Value::operator[](position)); }
};

inline TemporaryValue Document::operator[](std::string_view name) && {
  return TemporaryValue(std::as_const(*this)[name]);
}
inline TemporaryValue Array::operator[](std::size_t position) && {
  return TemporaryValue(std::as_const(*this)[position]);
}

struct Field {
  Field(std::string_view field_name, const Value& field_value) : name(field_name), value(field_value) {}

  /// An empty optional is null.
  template <std::convertible_to<Value> Content>
  Field(std::string_view field_name, const std::optional<Content>& content)
      : name(field_name), value(content ? Value(*content) : Value(nullptr)) {}

  /// Braces around a lone value, as in `{"tags", {"a"}}`, make no array: write `sheaf::array("a")`.
  template <class Lone>
    requires(std::is_scalar_v<std::decay_t<Lone>> || std::same_as<Lone, std::string>)
  Field(const Lone&) = delete;

  std::string name;
  Value value;
};

namespace detail {

// Over a document's fields or an array's values. It keeps their bytes alive.
template <class Item>
class Iterator {
 public:
  using value_type = Item;
  using reference = Item;
  using pointer = void;
  using difference_type = std::ptrdiff_t;
  using iterator_category = std::input_iterator_tag;

  Iterator() = default;
  Iterator(Document whole, const char* at) : whole_(std::move(whole)), at_(at) {}

  Item operator*() const;
  Iterator& operator++();
  Iterator operator++(int) { return std::exchange(*this, ++Iterator(*this)); }
  bool operator==(const Iterator& other) const { return at_ == other.at_; }

 private:
  Document whole_;
  const char* at_ = nullptr;
};

extern template class Iterator<Field>;
extern template class Iterator<Value>;

// The default of array()'s parameters. It is known by its address.
const Value& no_element();
Array make_array(std::initializer_list<const Value*> elements);
inline const Value* address_of(const Value& element) { return &element; }

}  // namespace detail

/// An array of the arguments. C++ cannot deduce braces, so past the eighth a document is written `Document{...}`.
template <class... More>
Array array(const Value& a = detail::no_element(), const Value& b = detail::no_element(),
            const Value& c = detail::no_element(), const Value& d = detail::no_element(),
            const Value& e = detail::no_element(), const Value& f = detail::no_element(),
            const Value& g = detail::no_element(), const Value& h = detail::no_element(), const More&... more) {
  return detail::make_array({&a, &b, &c, &d, &e, &f, &g, &h, detail::address_of(more)...});
}

template <class Range>
Array Array::from(const Range& elements) {
  return from_values(std::vector<Value>(std::begin(elements), std::end(elements)));
}

/// Each writes relaxed JSON.
std::ostream& operator<<(std::ostream& out, const Document& document);
std::ostream& operator<<(std::ostream& out, const Array& elements);
std::ostream& operator<<(std::ostream& out, const Value& value);

}  // namespace sheaf
