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

  Builder& add(std::string_view name, ValueView value);  // A missing value adds nothing.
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

  std::size_t size() const { return bytes_.size(); }  // In bytes so far.

  // Each closes the root, and the builder then needs a reset(). A view is valid until that reset.
  DocumentView finish_view();
  Document finish();
  Value finish_value();  // Of the root's type.

 private:
  void check_room(std::size_t size) const;
  void begin_field(Type type, std::string_view name, std::size_t value_size);
  void begin_container(Type container);

  std::string bytes_;
  // An open container's length field holds the offset of its parent's, which makes a stack with no allocation.
  std::uint32_t open_offset_ = 0;
  std::int32_t next_position_ = 0;  // Negative in a document.
  std::string outer_positions_;     // The next_position_ of each enclosing container.
  Type root_ = Type::Document;
};

}  // namespace sheaf::bson
