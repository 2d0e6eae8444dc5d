#include "engine/bson/view.h"

namespace sheaf::bson {

Regex ValueView::as_regex() const {
  const std::string_view pattern(data_);
  return {.pattern = pattern, .options = data_ + pattern.size() + 1};
}

bool ValueView::is_truthy() const {
  switch (type_) {
    case Type::Bool:
      return as_bool();
    case Type::Int32:
    case Type::Int64:
      return as_integer() != 0;
    case Type::Double:
      return as_double() != 0;
    case Type::Decimal:
      return !as_decimal().is_zero();
    default:
      return !is_nullish();
  }
}

std::size_t DocumentView::size() const {
  std::size_t count = 0;
  for (FieldIterator field = begin(); field != end(); ++field) ++count;
  return count;
}

ValueView ArrayView::operator[](std::size_t position) const {
  for (const ValueView element : *this) {
    if (position-- == 0) return element;
  }
  return {};
}

}  // namespace sheaf::bson
