#pragma once

#include <string>
#include <vector>

namespace sheaf::query {

// What a projection or a stage does with the fields of its input. The empty path stands for the whole document.
struct FieldUse {
  // For a stage whose outputs have what its inputs had, apart from the paths that it overwrites.
  static FieldUse passing(std::vector<std::string> reads = {}, std::vector<std::string> overwrites = {}) {
    return {.reads = std::move(reads), .overwrites = std::move(overwrites)};
  }

  // For a stage that makes its outputs from nothing but the paths that it reads.
  static FieldUse only(std::vector<std::string> reads = {}) { return {.reads = std::move(reads), .drops_rest = true}; }

  std::vector<std::string> reads{""};  // The default is right for any stage.
  std::vector<std::string> overwrites;
  bool drops_rest = false;
};

}  // namespace sheaf::query
