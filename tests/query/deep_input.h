#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

// Text for document(), at the limits of length and nesting.
namespace sheaf::test {

inline std::string repeated(std::string_view text, int count) {
  std::string all;
  for (int i = 0; i < count; ++i) all += text;
  return all;
}

inline std::string nested(std::string_view before, std::string_view innermost, std::string_view after, int levels) {
  return repeated(before, levels).append(innermost).append(repeated(after, levels));
}

// A list, without its brackets.
inline std::string listed(const std::string& element, int count) {
  return element + repeated(", " + element, count - 1);
}

// Nearly 5,000 stages, of which each calls the one before: every pipeline begins by reading the next.
inline std::string longest_pipeline(const std::string& stage) {
  const std::string stages = listed(stage, 998);
  return nested("[{$unionWith: {coll: 'c', pipeline: ", "[" + stages + "]", "}}, " + stages + "]", 4);
}

}  // namespace sheaf::test
