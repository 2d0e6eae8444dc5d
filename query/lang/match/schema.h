#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "engine/base/interrupt.h"
#include "engine/bson/builder.h"

namespace sheaf::query {

// A compiled $jsonSchema: draft 4 with MongoDB's changes. It ignores collation, and never looks into an array unless a
// keyword says so. Immutable. Borrows from the BSON that it was parsed from.
class Schema {
 public:
  // What one keyword asks of a value.
  struct KeywordRule {
    std::function<bool(bson::ValueView, Interrupt&)> accepts;
    // Adds the fields that say why a value was rejected.
    std::function<void(bson::ValueView, Interrupt&, bson::Builder&)> explain;
  };

  Schema() = default;  // The default schema accepts everything.
  explicit Schema(bson::ValueView specification);

  bool accepts(bson::ValueView value, Interrupt& interrupt) const;

  // Adds the schema's title and description, then an array called `name` with an entry for each rule that is broken.
  void explain(std::string_view name, bson::ValueView value, Interrupt& interrupt, bson::Builder& out) const;

 private:
  struct RuleEntry {
    bool rejects(bson::ValueView value, Interrupt& interrupt) const {
      return (subject == bson::Type::Missing || subject == (value.is_number() ? bson::Type::Double : value.type())) &&
             !rule.accepts(value, interrupt);
    }

    std::string_view keyword;
    // The type that the keyword applies to; values of other types pass. Double stands for any number, and Missing for
    // any value.
    bson::Type subject;
    KeywordRule rule;
  };

  bson::DocumentView specification_;
  std::vector<RuleEntry> rules_;
};

}  // namespace sheaf::query
