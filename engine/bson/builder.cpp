#include "engine/bson/builder.h"

#include <charconv>

#include "engine/base/fail.h"

namespace sheaf::bson {
namespace {

constexpr std::size_t initial_capacity = 112;

}  // namespace

Builder::Builder(Type root) { reset(root); }

void Builder::reset(Type root) {
  bytes_.clear();
  bytes_.reserve(initial_capacity);
  outer_positions_.clear();
  open_offset_ = 0;
  root_ = root;
  begin_container(root);
}

void Builder::begin_container(Type container) {
  const auto offset = static_cast<std::uint32_t>(bytes_.size());
  append_little_endian(bytes_, open_offset_);
  open_offset_ = offset;
  next_position_ = container == Type::Array ? 0 : -1;
}

void Builder::check_room(std::size_t size) const {
  if (bytes_.size() + size > max_size) {
    fail(ErrorCode::BSONObjectTooLarge, "a value grew past the limit of {} bytes", max_size);
  }
}

void Builder::begin_field(Type type, std::string_view name, std::size_t value_size) {
  char digits[12];
  if (next_position_ >= 0) name = {digits, std::to_chars(digits, digits + sizeof digits, next_position_++).ptr};
  check_room(name.size() + value_size);
  bytes_.push_back(static_cast<char>(type));
  bytes_.append(name).push_back(0);
}

Builder& Builder::add(std::string_view name, ValueView value) {
  if (value.is_missing()) return *this;
  begin_field(value.type(), name, value.bytes().size());
  bytes_.append(value.bytes());
  return *this;
}

Builder& Builder::add(std::string_view name, std::string_view text) {
  begin_field(Type::String, name, text.size());
  append_little_endian(bytes_, static_cast<std::uint32_t>(text.size() + 1));
  bytes_.append(text).push_back(0);
  return *this;
}

Builder& Builder::add_fields(DocumentView document) {
  for (const Field field : document) add(field);
  return *this;
}

Builder& Builder::add_encoded(std::string_view fields, std::int32_t count) {
  check_room(fields.size());
  bytes_.append(fields);
  if (next_position_ >= 0) next_position_ += count;
  return *this;
}

Builder& Builder::open(std::string_view name, Type container) {
  if (outer_positions_.size() / sizeof next_position_ >= 2 * max_depth) {
    fail(ErrorCode::Overflow, "a value is nested more than {} levels deep", 2 * max_depth);
  }
  begin_field(container, name, 0);
  append_little_endian(outer_positions_, next_position_);
  begin_container(container);
  return *this;
}

Builder& Builder::close() {
  bytes_.push_back(0);
  char* length = &bytes_[open_offset_];
  const auto size = static_cast<std::uint32_t>(bytes_.size() - open_offset_);
  open_offset_ = load<std::uint32_t>(length);
  store(length, size);
  if (!outer_positions_.empty()) {
    const std::size_t top = outer_positions_.size() - sizeof next_position_;
    next_position_ = load<std::int32_t>(&outer_positions_[top]);
    outer_positions_.resize(top);
  }
  return *this;
}

DocumentView Builder::finish_view() { return DocumentView(close().bytes_.data()); }

Document Builder::finish() { return Document(share(std::move(close().bytes_))); }

Value Builder::finish_value() { return {root_, std::move(close().bytes_)}; }

}  // namespace sheaf::bson
