#include "query/lang/common/key_tuples.h"

#include <optional>

#include "engine/base/fail.h"
#include "query/lang/common/path.h"

namespace sheaf::query {
namespace {

// How far one path has been followed.
struct PathWalk {
  bson::ValueView value;         // What the parts so far lead to.
  std::optional<PathView> rest;  // The parts still to follow.
  std::size_t parts_followed = 0;
  bool is_final = false;  // Whether `value` is final, even if it is an array.

  void step_to(bson::ValueView next) {
    value = next;
    rest = rest->is_last() ? std::nullopt : std::optional(rest->tail());
    ++parts_followed;
  }

  void finish_at(bson::ValueView last) { *this = {.value = last, .is_final = true}; }
};

using PathWalks = absl::InlinedVector<PathWalk, 4>;

// Follows a path to its end, or to an array whose elements each give a tuple.
void advance(PathWalk& walk, std::uint32_t& array_parts) {
  while (!walk.is_final) {
    if (walk.value.is_array()) {
      array_parts |= array_part_bit(walk.parts_followed - 1);
      const auto position = walk.rest ? array_position(walk.rest->head()) : std::nullopt;
      const bson::ValueView element = position ? walk.value.as_array()[*position] : bson::ValueView();
      if (element.is_missing()) return;
      walk.step_to(element);
      walk.is_final = !walk.rest;
    } else if (!walk.rest) {
      walk.is_final = true;
    } else if (walk.value.is_document()) {
      walk.step_to(walk.value.as_document()[walk.rest->head()]);
    } else {
      walk.finish_at({});
    }
  }
}

// An array directly inside an array is one value: no path enters it.
void enter_element(PathWalk& walk, bson::ValueView element) {
  if (walk.is_final) return;
  if (!walk.rest) {
    walk.finish_at(element);
  } else if (element.is_document()) {
    walk.value = element;
  } else {
    walk.finish_at({});
  }
}

void expand(std::span<PathWalk> walks, std::span<const std::string> paths, KeyTuples& out) {
  const PathWalk* at_array = nullptr;
  for (std::size_t field = 0; field < walks.size(); ++field) {
    advance(walks[field], out.arrays[field]);
    if (walks[field].is_final) continue;
    if (at_array != nullptr && at_array->value.bytes().data() != walks[field].value.bytes().data()) {
      fail(ErrorCode::CannotIndexParallelArrays, "'{}' and '{}' are both arrays, and one key cannot span the two",
           paths[at_array - walks.data()], paths[field]);
    }
    at_array = &walks[field];
  }
  if (at_array == nullptr) {
    for (const PathWalk& walk : walks) out.values.push_back(walk.value);
    return;
  }

  PathWalks inner;
  const auto expand_element = [&](bson::ValueView element) {
    inner.assign(walks.begin(), walks.end());
    for (PathWalk& walk : inner) enter_element(walk, element);
    expand(inner, paths, out);
  };
  const bson::ArrayView elements = at_array->value.as_array();
  if (elements.empty()) expand_element(bson::undefined);
  for (const bson::ValueView element : elements) expand_element(element);
}

}  // namespace

KeyTuples extract_key_tuples(bson::DocumentView document, std::span<const std::string> paths) {
  PathWalks walks;
  for (const std::string& path : paths) walks.push_back({.value = document.as_value(), .rest = PathView(path)});
  KeyTuples tuples;
  expand(walks, paths, tuples);
  return tuples;
}

}  // namespace sheaf::query
