#pragma once

#include <memory>
#include <vector>

#include "query/exec/stage.h"

namespace sheaf::query {

// Keeps a long pipeline from overflowing the stack. A stage calls and destroys its input, so both recurse once for each
// stage. This cuts the chain into segments, which check the stack when they are read and are destroyed in a loop.
class StageChain {
 public:
  // Takes each stage's input in turn, first to last, and returns what the stage should read in its place.
  StagePtr link(StagePtr input);

 private:
  struct Segments;
  class Link;

  std::size_t length_ = 0;
  std::shared_ptr<Segments> segments_;  // Null while the chain is short. The links keep it alive.
};

}  // namespace sheaf::query
