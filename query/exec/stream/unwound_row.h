#pragma once

#include "query/lang/common/document_paths.h"
#include "query/plan/stage_nodes.h"

namespace sheaf::query {

// Writes the outputs of an $unwind. Each is valid until the next.
class UnwoundRow {
 public:
  explicit UnwoundRow(const node::Unwind& unwind) : unwind_(unwind) {}

  // `document` with `element` in place of the array. A missing element removes the field.
  bson::DocumentView with_element(bson::DocumentView document, bson::ValueView element,
                                  std::optional<std::int64_t> position) {
    return with_position(with_value_at(document, unwind_.path, element, with_element_), position);
  }

  bson::DocumentView with_position(bson::DocumentView document, std::optional<std::int64_t> position) {
    if (unwind_.position_path.empty()) return document;
    return with_value_at(document, unwind_.position_path, position ? bson::Value(*position) : bson::Value::null(),
                         with_position_);
  }

 private:
  const node::Unwind& unwind_;
  bson::Builder with_element_;
  bson::Builder with_position_;
};

}  // namespace sheaf::query
