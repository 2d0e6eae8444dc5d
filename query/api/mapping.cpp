#include <limits>

#include "engine/base/fail.h"
#include "engine/bson/validate.h"
#include "query/api/access.h"
#include "sheaf/mapping.h"

namespace sheaf::detail {
namespace {

std::string spell(const Path& path) {
  if (path.parent == nullptr) return {};
  const std::string parent = spell(*path.parent);
  const std::string own = path.position >= 0 ? std::to_string(path.position) : std::string(path.name);
  return parent.empty() ? own : parent + '.' + own;
}

std::string_view checked_name(const Path& path) {
  if (path.name.find('\0') != std::string_view::npos)
    fail_at(*path.parent, {ErrorCode::BadValue, "a field's name cannot hold a zero byte"});
  return path.name;
}

}  // namespace

void fail_at(const Path& path, const Error& cause) {
  const std::string spelt = spell(path);
  if (spelt.empty()) throw Error(cause);
  throw Error(cause.code(), fmt::format("at {:.300}: {}", spelt, cause.what()),
              std::string(Document{{"path", spelt}}.bson()));
}

void fail_to_fit(const Value& value) {
  fail(ErrorCode::TypeMismatch, "the C++ type cannot hold the value {:.100}", value.to_json());
}

// A decimal counts as exact if it is the double's first 15 digits, as 0.1 is.
double exact_double(const Value& value) {
  const double number = value.as_double();
  if (value.type() == Type::Int64 && value != number) fail_to_fit(value);
  if (value.type() == Type::Decimal && value != Value(number).as_decimal()) fail_to_fit(value);
  return number;
}

void Writer::add(const Path& path, const Value& value) {
  const bson::ValueView view = present(value, path.name);
  if (view.is_container() && bson::is_deeper_than(view.as_document(), bson::max_depth - depth_)) {
    fail_at(path, {ErrorCode::Overflow, "it is nested too deeply"});
  }
  builder_.add(checked_name(path), view);
}

void Writer::add_text(const Path& path, std::string_view text) { builder_.add(checked_name(path), text); }

void Writer::open(const Path& path, Type container) {
  if (++depth_ > bson::max_depth) fail_at(path, {ErrorCode::Overflow, "it is nested too deeply"});
  builder_.open(checked_name(path), container);
}

void Writer::close() {
  --depth_;
  builder_.close();
}

Document write_container(Type type, void (*fill)(Writer&, const void* object), const void* object) {
  bson::Builder builder(type);
  Writer writer(builder);
  fill(writer, object);
  return Access::finish(builder);
}

Array as_array(Document fields) { return Access::as_array(std::move(fields)); }

}  // namespace sheaf::detail
