#pragma once

#include <optional>
#include <string>

#include "engine/bson/builder.h"
#include "query/pipeline/pipeline.h"

namespace sheaf::query {

// The options of $unwind, which a $lookup before it may take over.
struct Unwind {
  static Unwind parse(bson::ValueView argument);

  Step::Effect effect() const;

  // Writes the outputs of one running stage. Each is valid until the next.
  class Writer {
   public:
    explicit Writer(const Unwind& unwind) : unwind_(unwind) {}

    // `document` with `element` in place of the array. A missing element removes the field.
    bson::DocumentView with_element(bson::DocumentView document, bson::ValueView element,
                                    std::optional<std::int64_t> position);
    bson::DocumentView with_position(bson::DocumentView document, std::optional<std::int64_t> position);

   private:
    const Unwind& unwind_;
    bson::Builder with_element_;
    bson::Builder with_position_;
  };

  std::string path;
  std::string position_path;  // Empty without includeArrayIndex.
  bool preserves_empty = false;
};

}  // namespace sheaf::query
