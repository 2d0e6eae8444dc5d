#include "engine/bson/value.h"

namespace sheaf::bson {
namespace {

std::string encode(std::string_view text) {
  std::string bytes;
  bytes.reserve(text.size() + 5);
  append_little_endian(bytes, static_cast<std::uint32_t>(text.size() + 1));
  bytes.append(text).push_back(0);
  return bytes;
}

std::string encode(Binary binary) {
  std::string bytes;
  append_little_endian(bytes, static_cast<std::uint32_t>(binary.bytes.size()));
  bytes.push_back(static_cast<char>(binary.subtype));
  bytes.append(binary.bytes);
  return bytes;
}

std::string encode(Regex regex) {
  std::string bytes;
  bytes.append(regex.pattern).push_back(0);
  bytes.append(regex.options).push_back(0);
  return bytes;
}

}  // namespace

Value::Value(std::string_view text) : Value(Type::String, encode(text)) {}
Value::Value(Binary binary) : Value(Type::Binary, encode(binary)) {}
Value::Value(Regex regex) : Value(Type::Regex, encode(regex)) {}

Value::Value(Type type, std::string bytes) {
  if (bytes.size() <= sizeof small_) {
    *this = copy_of({type, bytes});
    return;
  }
  owner_ = share(std::move(bytes));
  static_cast<ValueView&>(*this) = {type, *owner_};
}

Value Value::copy_of(ValueView view) {
  const std::string_view bytes = view.bytes();
  Value value;
  if (bytes.size() <= sizeof small_) {
    std::memcpy(value.small_, bytes.data(), bytes.size());
    static_cast<ValueView&>(value) = {view.type(), {value.small_, bytes.size()}};
  } else {
    value.owner_ = share(std::string(bytes));
    static_cast<ValueView&>(value) = {view.type(), *value.owner_};
  }
  return value;
}

Value Value::narrowest(std::int64_t number) {
  return std::in_range<std::int32_t>(number) ? Value(static_cast<std::int32_t>(number)) : Value(number);
}

Value Value::part(ValueView inner) const {
  // A small part is copied, so that it does not keep a large whole alive.
  if (inner.bytes().size() <= sizeof small_) return copy_of(inner);
  Value value = borrow(inner);
  value.owner_ = owner_;
  return value;
}

Document Value::to_document() const {
  return owner_ && owner_->data() == data_ ? Document(owner_) : Document::copy_of(as_document());
}

}  // namespace sheaf::bson
