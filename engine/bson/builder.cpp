#include "engine/bson/builder.h"

#include <algorithm>
#include <charconv>

#include "engine/base/fail.h"

namespace sheaf::bson {
namespace {

constexpr std::size_t initial_capacity = 112;

// How far the bytes are cleared ahead of their use. Memory that is never touched costs nothing.
constexpr std::size_t cleared_ahead = 4096;

// In an open container's length field, beside the offset: its parent is an array.
constexpr std::uint32_t in_array_flag = std::uint32_t{1} << 31;
static_assert(Builder::max_size < in_array_flag);

// The position of an array's element, which is its name.
std::int32_t position_of(const char* value) {
  const char* const end = value - 1;
  const char* digits = end;
  while (digits[-1] >= '0') --digits;  // The tag of a container, which precedes the name, is below every digit.
  std::int32_t position = 0;
  std::from_chars(digits, end, position);
  return position;
}

}  // namespace

Builder::Builder(Type root) { reset(root); }

void Builder::reset(Type root) {
  size_ = 0;
  open_offset_ = 0;
  next_position_ = -1;
  depth_ = 0;
  root_ = root;
  begin_container(root, extend(sizeof open_offset_));
}

void Builder::grow(std::size_t size) {
  const std::size_t needed = size_ + size;
  if (needed > max_size) fail(ErrorCode::BSONObjectTooLarge, "a value grew past the limit of {} bytes", max_size);
  bytes_.reserve(std::max(needed, initial_capacity));  // It at least doubles.
  bytes_.resize(std::min({needed + cleared_ahead, bytes_.capacity(), max_size}));
}

void Builder::begin_container(Type container, char* length_field) {
  store(length_field, open_offset_ | (next_position_ >= 0 ? in_array_flag : 0));
  open_offset_ = static_cast<std::uint32_t>(length_field - bytes_.data());
  next_position_ = container == Type::Array ? 0 : -1;
}

char* Builder::begin_field(Type type, std::string_view name, std::size_t value_size) {
  char digits[12];
  if (next_position_ >= 0) name = {digits, std::to_chars(digits, digits + sizeof digits, next_position_++).ptr};
  char* at = extend(1 + name.size() + 1 + value_size);
  *at++ = static_cast<char>(type);
  at = std::ranges::copy(name, at).out;
  *at++ = 0;
  return at;
}

Builder& Builder::add(std::string_view name, std::string_view text) {
  char* const at = begin_field(Type::String, name, sizeof(std::uint32_t) + text.size() + 1);
  store(at, static_cast<std::uint32_t>(text.size() + 1));
  *std::ranges::copy(text, at + sizeof(std::uint32_t)).out = 0;
  return *this;
}

Builder& Builder::add_fields(DocumentView document) {
  for (const Field field : document) add(field);
  return *this;
}

Builder& Builder::add_encoded(std::string_view fields, std::int32_t count) {
  std::ranges::copy(fields, extend(fields.size()));
  if (next_position_ >= 0) next_position_ += count;
  return *this;
}

Builder& Builder::open(std::string_view name, Type container) {
  if (depth_ >= 2 * max_depth) fail(ErrorCode::Overflow, "a value is nested more than {} levels deep", 2 * max_depth);
  begin_container(container, begin_field(container, name, sizeof open_offset_));
  ++depth_;
  return *this;
}

Builder& Builder::close() {
  *extend(1) = 0;
  char* const length_field = &bytes_[open_offset_];
  const auto parent = load<std::uint32_t>(length_field);
  store(length_field, static_cast<std::uint32_t>(size_ - open_offset_));
  open_offset_ = parent & ~in_array_flag;
  next_position_ = (parent & in_array_flag) != 0 ? position_of(length_field) + 1 : -1;
  --depth_;
  return *this;
}

std::string Builder::take_bytes() {
  close();
  bytes_.resize(size_);
  return std::exchange(bytes_, {});
}

DocumentView Builder::finish_view() { return DocumentView(close().bytes_.data()); }
Document Builder::finish() { return Document(share(take_bytes())); }
Value Builder::finish_value() { return {root_, take_bytes()}; }

}  // namespace sheaf::bson
