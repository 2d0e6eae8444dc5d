#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "query/lang/common/path.h"

namespace sheaf::query {

// What a projection or a stage does with the fields of its input. The empty path stands for the whole document.
struct FieldUse {
  // Describes a stage whose outputs have what its inputs had, apart from the paths that it overwrites.
  static FieldUse passing(std::vector<std::string> reads = {}, std::vector<std::string> overwrites = {}) {
    return {.reads = std::move(reads), .overwrites = std::move(overwrites)};
  }

  // Describes a stage that makes its outputs from nothing but the paths that it reads.
  static FieldUse only(std::vector<std::string> reads = {}) { return {.reads = std::move(reads), .drops_rest = true}; }

  std::vector<std::string> reads{""};  // The default, which is the whole document, is right for any stage.
  std::vector<std::string> overwrites;
  bool drops_rest = false;
};

// Where in a stage's input the value at a path of its output comes from.
struct Origin {
  // How far the input at `path` can stand in for the output. Each level promises all that the later ones do.
  enum class Likeness {
    Exact,        // The input serves every filter, sort and expression.
    SameValue,    // The input serves an expression. A filter or a sort looks through arrays in its own way.
    SameScalars,  // Each scalar that a filter finds in the output, it finds in the input too.
  };

  // The origin of `path` in a stage that writes at `written`, making documents of whatever lies on the way, and keeps
  // the rest.
  static std::optional<Origin> beside(std::string_view path, std::string_view written) {
    if (paths_overlap(path, written)) return std::nullopt;
    const bool shares_field = PathView(path).head() == PathView(written).head();
    return Origin{std::string(path), shares_field ? Likeness::SameScalars : Likeness::Exact};
  }

  // For a field that is a copy of the input's `source`. `below` is the rest of the path, with its leading dot.
  static Origin of_copy(std::string_view source, std::string_view below) {
    using enum Likeness;
    return {std::string(source).append(below), PathView(source).is_last() ? Exact
                                               : below.empty()            ? SameValue
                                                                          : SameScalars};
  }

  std::string path;
  Likeness likeness = Likeness::Exact;
};

}  // namespace sheaf::query
