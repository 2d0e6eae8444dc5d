#include "engine/bson/validate.h"

#include "engine/base/fail.h"

namespace sheaf::bson {
namespace {

constexpr std::size_t empty_document_size = 5;
// The least that one more level adds: a tag, an empty name and an empty document.
constexpr std::size_t level_size = 2 + empty_document_size;

[[noreturn, gnu::cold, gnu::noinline]] void invalid(std::string_view problem) {
  fail(ErrorCode::InvalidBSON, "invalid BSON: {}", problem);
}

// Each take_ function checks one item at the front of `rest`, and removes it.
[[gnu::always_inline]] inline std::string_view take_bytes(std::string_view& rest, std::size_t size) {
  if (size > rest.size()) invalid("a value runs past the end of its document");
  const std::string_view taken = rest.substr(0, size);
  rest.remove_prefix(size);
  return taken;
}

// Negative lengths become too large to fit.
std::size_t peek_length(std::string_view rest) { return load<std::uint32_t>(take_bytes(rest, 4).data()); }

// `rest` lies within a document that ends with a zero byte. Names are short, and a loop beats a call to memchr.
void take_c_string(std::string_view& rest) {
  const char* end = rest.data();
  while (*end != 0) ++end;
  if (end >= rest.end()) invalid("a name or pattern has no terminator");
  rest.remove_prefix(end + 1 - rest.data());
}

void take_string(std::string_view& rest) {
  const std::size_t length = peek_length(rest);
  if (length == 0 || take_bytes(rest, 4 + length).back() != 0) invalid("a string has no terminator");
}

void take_document(std::string_view& rest, int depth);

void take_code_with_scope(std::string_view& rest, int depth) {
  std::string_view inside = take_bytes(rest, peek_length(rest));
  take_bytes(inside, 4);
  take_string(inside);
  take_document(inside, depth + 1);
  if (!inside.empty()) invalid("code with scope has the wrong length");
}

[[gnu::always_inline]] inline void take_value(Type type, std::string_view& rest, int depth) {
  switch (type) {
    case Type::Undefined:
    case Type::Null:
    case Type::MinKey:
    case Type::MaxKey:
    case Type::Int32:
    case Type::Int64:
    case Type::Double:
    case Type::Decimal:
    case Type::Date:
    case Type::Timestamp:
    case Type::ObjectId:
      take_bytes(rest, value_size(type, rest.data()));
      return;
    case Type::Bool:
      if (static_cast<unsigned char>(take_bytes(rest, 1)[0]) > 1) invalid("a boolean is neither 0 nor 1");
      return;
    case Type::String:
    case Type::Code:
    case Type::Symbol:
      return take_string(rest);
    case Type::Document:
    case Type::Array:
      return take_document(rest, depth + 1);
    case Type::Binary:
      take_bytes(rest, 5 + peek_length(rest));
      return;
    case Type::Regex:
      take_c_string(rest);
      return take_c_string(rest);
    case Type::DbPointer:
      take_string(rest);
      take_bytes(rest, sizeof(ObjectId));
      return;
    case Type::CodeWithScope:
      return take_code_with_scope(rest, depth);
    case Type::Missing:
      invalid("a document ends before its stated length");
  }
  invalid("a value has an unknown type");
}

void take_document(std::string_view& rest, int depth) {
  if (depth > max_depth) fail(ErrorCode::Overflow, "BSON is nested more than {} levels deep", max_depth);
  const std::string_view whole = take_bytes(rest, peek_length(rest));
  if (whole.size() < empty_document_size || whole.back() != 0) invalid("a document has no terminator");
  std::string_view fields = whole.substr(4, whole.size() - empty_document_size);
  while (!fields.empty()) {
    const auto type = static_cast<Type>(take_bytes(fields, 1)[0]);
    take_c_string(fields);
    take_value(type, fields, depth);
  }
}

}  // namespace

DocumentView validate(std::string_view bytes) {
  const DocumentView document(bytes.data());
  take_document(bytes, 1);
  return document;
}

bool is_deeper_than(DocumentView document, int levels) {
  if (levels <= 0) return true;
  if (document.bytes().size() < empty_document_size + level_size * levels) return false;
  for (const Field field : document) {
    if (field.value.is_container() && is_deeper_than(field.value.as_document(), levels - 1)) return true;
  }
  return false;
}

}  // namespace sheaf::bson
