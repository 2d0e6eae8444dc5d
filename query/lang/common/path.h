#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace sheaf::query {

// A dotted path, read one part at a time. It has at least one part, and parts may be empty. Owns nothing.
class PathView {
 public:
  explicit PathView(std::string_view text) : text_(text) {
    while (head_size_ < text.size() && text[head_size_] != '.') ++head_size_;
  }

  std::string_view text() const { return text_; }
  std::string_view head() const { return text_.substr(0, head_size_); }
  bool is_last() const { return head_size_ == text_.size(); }
  PathView tail() const { return PathView(text_.substr(head_size_ + 1)); }  // Requires !is_last().

 private:
  std::string_view text_;
  std::size_t head_size_ = 0;
};

std::size_t count_parts(std::string_view path);

// Whether `path` is `prefix` or lies below it: "a.b" starts with "a", and "ab" does not.
bool starts_with_path(std::string_view path, std::string_view prefix);

// Whether changing the value at one path can change the value at the other.
inline bool paths_overlap(std::string_view left, std::string_view right) {
  return starts_with_path(left, right) || starts_with_path(right, left);
}

// The array position that a part of a path names, if it is digits with no leading zero.
std::optional<std::size_t> array_position(std::string_view part);

bool has_array_position(std::string_view path);

inline bool is_dbref_name(std::string_view name) { return name == "$ref" || name == "$id" || name == "$db"; }

// Checks a path in a sort, a projection or a pipeline. Throws if a part is empty, holds a zero byte or starts with $ (a
// DBRef's names aside), or if there are more than bson::max_depth parts.
void check_field_path(std::string_view path);

}  // namespace sheaf::query
