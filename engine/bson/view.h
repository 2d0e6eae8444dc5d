#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "engine/base/bytes.h"
#include "engine/bson/decimal.h"
#include "engine/bson/type.h"

// Non-owning views of BSON. They trust their bytes: anything from outside passes validate() first.
namespace sheaf::bson {

class DocumentView;
class ArrayView;

// A value of any type: its tag, and the bytes that follow a field's name. Each as_ function requires that type.
class ValueView {
 public:
  constexpr ValueView() = default;  // Missing.
  constexpr ValueView(Type type, std::string_view bytes)
      : data_(bytes.data()), size_(static_cast<std::uint32_t>(bytes.size())), type_(type) {}

  Type type() const { return type_; }
  std::string_view bytes() const { return {data_, size_}; }

  bool is_missing() const { return type_ == Type::Missing; }
  bool is_null() const { return type_ == Type::Null; }
  bool is_nullish() const { return is_missing() || is_null() || type_ == Type::Undefined; }
  bool is_bool() const { return type_ == Type::Bool; }
  bool is_integer() const { return type_ == Type::Int32 || type_ == Type::Int64; }
  bool is_number() const { return is_integer() || type_ == Type::Double || type_ == Type::Decimal; }
  bool is_string() const { return type_ == Type::String; }
  bool is_document() const { return type_ == Type::Document; }
  bool is_array() const { return type_ == Type::Array; }
  bool is_container() const { return is_document() || is_array(); }

  bool as_bool() const { return *data_ != 0; }
  std::int32_t as_int32() const { return load<std::int32_t>(data_); }
  std::int64_t as_int64() const { return load<std::int64_t>(data_); }
  std::int64_t as_integer() const { return type_ == Type::Int32 ? as_int32() : as_int64(); }  // Of either width.
  double as_double() const { return load<double>(data_); }
  Decimal as_decimal() const { return {.low = load<std::uint64_t>(data_), .high = load<std::uint64_t>(data_ + 8)}; }
  Date as_date() const { return load<Date>(data_); }
  Timestamp as_timestamp() const { return load<Timestamp>(data_); }
  ObjectId as_object_id() const { return load<ObjectId>(data_); }
  std::string_view as_string() const { return {data_ + 4, size_ - 5}; }  // Also of a Symbol or Code.
  Binary as_binary() const { return {static_cast<std::uint8_t>(data_[4]), {data_ + 5, size_ - 5}}; }
  Regex as_regex() const;
  DocumentView as_document() const;  // Also of an Array, whose fields are named "0", "1" and so on.
  ArrayView as_array() const;

  // False for missing, null, undefined, false and zero; true for everything else.
  bool is_truthy() const;

  // The same type and bytes, so 1 is not identical to 1.0. compare() has MongoDB's notion of equality.
  bool is_identical_to(ValueView other) const { return type_ == other.type_ && bytes() == other.bytes(); }

 protected:
  const char* data_ = "";
  std::uint32_t size_ = 0;
  Type type_ = Type::Missing;
};

inline constexpr ValueView null{Type::Null, ""};
inline constexpr ValueView undefined{Type::Undefined, ""};
inline constexpr ValueView min_key{Type::MinKey, ""};
inline constexpr ValueView max_key{Type::MaxKey, ""};

struct Field {
  std::string_view name;
  ValueView value;
};

// How many bytes the value of `type` that starts at `data` takes.
inline std::size_t value_size(Type type, const char* data) {
  switch (type) {
    case Type::Bool:
      return 1;
    case Type::Int32:
      return 4;
    case Type::Double:
    case Type::Date:
    case Type::Timestamp:
    case Type::Int64:
      return 8;
    case Type::ObjectId:
      return 12;
    case Type::Decimal:
      return 16;
    case Type::Document:
    case Type::Array:
    case Type::CodeWithScope:
      return load<std::uint32_t>(data);
    case Type::String:
    case Type::Code:
    case Type::Symbol:
      return 4 + load<std::uint32_t>(data);
    case Type::Binary:
      return 5 + load<std::uint32_t>(data);
    case Type::DbPointer:
      return 16 + load<std::uint32_t>(data);
    case Type::Regex: {
      const std::size_t pattern_size = std::strlen(data) + 1;
      return pattern_size + std::strlen(data + pattern_size) + 1;
    }
    default:
      return 0;
  }
}

class FieldIterator {
 public:
  using value_type = Field;
  using difference_type = std::ptrdiff_t;
  using pointer = void;
  using reference = Field;
  using iterator_category = std::input_iterator_tag;

  FieldIterator() = default;  // The end of any document.
  explicit FieldIterator(const char* at) { read(at); }

  Field operator*() const { return field_; }
  const Field* operator->() const { return &field_; }
  bool operator==(const FieldIterator& other) const { return field_.name.data() == other.field_.name.data(); }

  FieldIterator& operator++() {
    const std::string_view bytes = field_.value.bytes();
    read(bytes.data() + bytes.size());
    return *this;
  }
  void operator++(int) { ++*this; }

 private:
  void read(const char* at) {
    const auto type = static_cast<Type>(*at);
    if (type == Type::Missing) {
      field_ = {};
      return;
    }
    // Names are short, and a loop beats a call to strlen.
    const char* name_end = at + 1;
    while (*name_end != 0) ++name_end;
    field_ = {{at + 1, name_end}, {type, {name_end + 1, value_size(type, name_end + 1)}}};
  }

  Field field_;
};

class DocumentView {
 public:
  constexpr DocumentView() = default;  // The empty document.
  explicit constexpr DocumentView(const char* data) : data_(data) {}

  std::string_view bytes() const { return {data_, load<std::uint32_t>(data_)}; }
  ValueView as_value() const { return {Type::Document, bytes()}; }
  bool empty() const { return data_[4] == 0; }
  std::size_t size() const;  // Counts the fields, one by one.

  FieldIterator begin() const { return FieldIterator(data_ + 4); }
  FieldIterator end() const { return {}; }
  Field front() const { return *begin(); }  // Of the empty document: no name and a missing value.

  // The first field with this name, or a missing value. A dot in the name means nothing here.
  ValueView operator[](std::string_view name) const {
    for (const Field field : *this) {
      if (field.name == name) return field.value;
    }
    return {};
  }

  bool contains(std::string_view name) const { return !(*this)[name].is_missing(); }

 private:
  const char* data_ = "\5\0\0\0";
};

class ArrayView {
 public:
  struct Iterator {
    using value_type = ValueView;
    using difference_type = std::ptrdiff_t;
    using pointer = void;
    using reference = ValueView;
    using iterator_category = std::input_iterator_tag;

    ValueView operator*() const { return field->value; }
    bool operator==(const Iterator&) const = default;
    Iterator& operator++() {
      ++field;
      return *this;
    }
    void operator++(int) { ++field; }

    FieldIterator field;
  };

  constexpr ArrayView() = default;  // The empty array.
  explicit constexpr ArrayView(DocumentView fields) : fields_(fields) {}

  ValueView as_value() const { return {Type::Array, fields_.bytes()}; }
  bool empty() const { return fields_.empty(); }
  std::size_t size() const { return fields_.size(); }  // Linear, as is operator[].
  ValueView operator[](std::size_t position) const;    // Missing past the end.

  Iterator begin() const { return {fields_.begin()}; }
  Iterator end() const { return {}; }

 private:
  DocumentView fields_;
};

inline DocumentView ValueView::as_document() const { return DocumentView(data_); }
inline ArrayView ValueView::as_array() const { return ArrayView(as_document()); }

}  // namespace sheaf::bson
