#include "query/lang/common/document_paths.h"

namespace sheaf::query {
namespace {

void add_at(bson::ValueView old_value, PathView path, bson::ValueView value, bson::Builder& out) {
  if (path.is_last()) {
    out.add(path.head(), value);
    return;
  }
  const bson::DocumentView inner = old_value.is_document() ? old_value.as_document() : bson::DocumentView();
  add_with_value_at(inner, path.tail(), value, out.open_document(path.head()));
  out.close();
}

}  // namespace

bson::ValueView value_at(bson::DocumentView document, PathView path) {
  const bson::ValueView value = document[path.head()];
  if (path.is_last()) return value;
  return value.is_document() ? value_at(value.as_document(), path.tail()) : bson::ValueView();
}

void collect_values_at(bson::DocumentView document, PathView path, std::vector<bson::ValueView>& values) {
  const bson::ValueView value = document[path.head()];
  if (path.is_last()) {
    if (value.is_array()) {
      values.insert(values.end(), value.as_array().begin(), value.as_array().end());
    } else if (!value.is_missing()) {
      values.push_back(value);
    }
  } else if (value.is_document() || (value.is_array() && array_position(path.tail().head()))) {
    collect_values_at(value.as_document(), path.tail(), values);
  } else if (value.is_array()) {
    for (const bson::ValueView element : value.as_array()) {
      if (element.is_document()) collect_values_at(element.as_document(), path.tail(), values);
    }
  }
}

void add_with_value_at(bson::DocumentView document, PathView path, bson::ValueView value, bson::Builder& out) {
  bool is_placed = false;
  for (const bson::Field field : document) {
    if (is_placed || field.name != path.head()) {
      out.add(field);
    } else {
      add_at(field.value, path, value, out);
      is_placed = true;
    }
  }
  if (!is_placed) add_at({}, path, value, out);
}

bson::DocumentView with_value_at(bson::DocumentView document, std::string_view path, bson::ValueView value,
                                 bson::Builder& out) {
  out.reset();
  add_with_value_at(document, PathView(path), value, out);
  return out.finish_view();
}

std::string checked_path(std::string_view path) {
  check_field_path(path);
  return std::string(path);
}

}  // namespace sheaf::query
