#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "engine/bson/value.h"

namespace sheaf::bson {

// Writes one document or array, front to back. Inside an array the names given are ignored and elements are numbered,
// so code that rewrites a tree needs one case for both. A name must hold no zero byte.
//
// Two limits stop runaway values: growing past `max_size` throws BSONObjectTooLarge, and opening more than twice
// `max_depth` levels throws Overflow.
class Builder {
 public:
  static constexpr std::size_t max_size = 125 * 1024 * 1024;

  explicit Builder(Type root = Type::Document);  // Or Type::Array.

  // Starts again, keeping the memory.
  void reset(Type root = Type::Document);
  // Gives the memory up. The builder then needs a reset().
  void release_memory() { std::string().swap(bytes_); }

  // A missing value adds nothing.
  Builder& add(std::string_view name, ValueView value) {
    const std::string_view bytes = value.bytes();
    if (!value.is_missing()) std::memcpy(begin_field(value.type(), name, bytes.size()), bytes.data(), bytes.size());
    return *this;
  }
  Builder& add(Field field) { return add(field.name, field.value); }
  Builder& add(std::string_view name, DocumentView document) { return add(name, document.as_value()); }
  Builder& add(std::string_view name, std::string_view text);
  Builder& add(std::string_view name, const char* text) { return add(name, std::string_view(text)); }
  Builder& add(std::string_view name, bool flag) { return add(name, Value(flag)); }
  Builder& add(std::string_view name, std::int32_t number) { return add(name, Value(number)); }
  Builder& add(std::string_view name, std::int64_t number) { return add(name, Value(number)); }
  Builder& add(std::string_view name, double number) { return add(name, Value(number)); }
  Builder& add_fields(DocumentView document);

  // Copies `count` whole fields as they are encoded. In an array their names must be the next positions.
  Builder& add_encoded(std::string_view fields, std::int32_t count);

  // add(), for use inside an array.
  template <class Element>
  Builder& push(const Element& element) {
    return add({}, element);
  }

  // What is added goes into the new container until its close().
  Builder& open(std::string_view name, Type container);
  Builder& open_document(std::string_view name = {}) { return open(name, Type::Document); }
  Builder& open_array(std::string_view name = {}) { return open(name, Type::Array); }
  Builder& close();

  std::size_t size() const { return size_; }  // In bytes so far.
  std::size_t capacity() const { return bytes_.capacity(); }

  // Each closes the root, and the builder then needs a reset(). A view is valid until that reset.
  DocumentView finish_view();
  Document finish();
  Value finish_value();  // Of the root's type.

 private:
  // Adds `size` bytes, and returns where the caller is to write them.
  char* extend(std::size_t size) {
    if (size > bytes_.size() - size_) grow(size);
    return bytes_.data() + std::exchange(size_, size_ + size);
  }

  void grow(std::size_t size);
  char* begin_field(Type type, std::string_view name, std::size_t value_size);  // Returns the place of the value.
  void begin_container(Type container, char* length_field);
  std::string take_bytes();

  std::string bytes_;  // Only the first `size_` count. Writing into the rest is far cheaper than appending.
  std::size_t size_ = 0;

  // An open container's length field holds the offset of its parent's, which makes a stack with no allocation.
  std::uint32_t open_offset_ = 0;
  std::int32_t next_position_ = 0;  // Negative in a document.
  int depth_ = 0;                   // How many containers are open inside the root.
  Type root_ = Type::Document;
};

}  // namespace sheaf::bson
