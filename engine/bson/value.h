#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "engine/bson/view.h"

namespace sheaf::bson {

// An immutable document that keeps its bytes alive. Copies share them, and a move leaves views of them valid.
class Document : public DocumentView {
 public:
  Document() = default;  // The empty document.
  explicit Document(SharedBytes bytes) : DocumentView(bytes->data()), bytes_(std::move(bytes)) {}

  static Document copy_of(DocumentView view) { return Document(share(std::string(view.bytes()))); }

  const SharedBytes& shared_bytes() const { return bytes_; }  // Null for a default-constructed document.

 private:
  SharedBytes bytes_;
};

// An immutable value that is cheap to copy. Up to 16 bytes live inside the object, so a view of a small Value is valid
// only until that Value moves. Larger ones are shared between copies, or borrowed.
class Value : public ValueView {
 public:
  Value() = default;  // Missing.
  explicit Value(bool flag) { set_small(Type::Bool, flag); }
  explicit Value(std::int32_t number) { set_small(Type::Int32, number); }
  explicit Value(std::int64_t number) { set_small(Type::Int64, number); }
  explicit Value(double number) { set_small(Type::Double, number); }
  explicit Value(Decimal number) { set_small(Type::Decimal, number); }
  explicit Value(Date date) { set_small(Type::Date, date); }
  explicit Value(Timestamp timestamp) { set_small(Type::Timestamp, timestamp); }
  explicit Value(const ObjectId& id) { set_small(Type::ObjectId, id); }
  explicit Value(std::string_view text);
  explicit Value(const char* text) : Value(std::string_view(text)) {}
  explicit Value(Binary binary);
  explicit Value(Regex regex);
  explicit Value(const Document& document) : ValueView(document.as_value()), owner_(document.shared_bytes()) {}
  Value(Type type, std::string bytes);  // `bytes` are a valid encoding of `type`.

  static Value null() { return borrow(bson::null); }
  static Value copy_of(ValueView view);
  // An int32 if the number fits in one, as MongoDB reports counts.
  static Value narrowest(std::int64_t number);

  // Copies nothing: valid only as long as the bytes behind `view`. Call owned() to keep it longer.
  static Value borrow(ValueView view) {
    Value value;
    static_cast<ValueView&>(value) = view;
    return value;
  }

  // This value, independent of anything that it borrowed from.
  Value owned() const { return owner_ || is_small() ? *this : copy_of(*this); }

  // A value inside this document or array, which lives as long as this one could.
  Value part(ValueView inner) const;

  // Requires a Document. Shares the bytes where it can.
  Document to_document() const;

  Value(const Value& other) : ValueView(other), owner_(other.owner_) { copy_small(other); }
  Value(Value&& other) noexcept : ValueView(other), owner_(std::move(other.owner_)) { copy_small(other); }
  Value& operator=(Value other) noexcept {
    ValueView::operator=(other);
    owner_ = std::move(other.owner_);
    copy_small(other);
    return *this;
  }
  ~Value() = default;

 private:
  bool is_small() const { return data_ == small_; }

  template <class Scalar>
  void set_small(Type type, const Scalar& scalar) {
    store(small_, scalar);
    static_cast<ValueView&>(*this) = {type, {small_, sizeof scalar}};
  }

  void copy_small(const Value& other) {
    if (!other.is_small()) return;
    std::memcpy(small_, other.small_, sizeof small_);
    data_ = small_;
  }

  SharedBytes owner_;
  char small_[16] = {};
};

inline Value uuid_value(const Uuid& id) { return Value(Binary{Binary::uuid_subtype, {id.data(), id.size()}}); }

}  // namespace sheaf::bson
