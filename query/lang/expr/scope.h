#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/interrupt.h"
#include "engine/bson/collator.h"
#include "engine/bson/value.h"
#include "query/lang/common/metadata.h"
#include "query/lang/expr/array_offsets.h"

namespace sheaf::query {

class SortPattern;
struct SearchPermit;

// What a filter, expression or update may refer to while it is being compiled.
struct CompileScope {
  struct Variable {
    std::string name;
    bool is_constant = false;
    // The value of a constant, such as one of a command's `let`. Other values live in the Environment.
    bson::Value constant;
  };

  // Adds a variable that a user named, and returns the slot for Environment::bind(). Throws if the name is not allowed.
  std::size_t declare(std::string_view name);

  // Adds a constant. It takes any name, so it also serves built-in ones such as $redact's KEEP.
  void define_constant(std::string_view name, const bson::Value& value);

  // Both note that the command reads metadata. They throw if it needs a search or a sort that has not been.
  void want(Metadata kind);
  void want_for(const SortPattern& order);

  bson::CollatorPtr collator;

  const SearchPermit* search = nullptr;  // Set while a filter is parsed that may hold $text or $near.
  MetadataSet known_metadata;            // What searches and sorts have given the rows, up to the stage being compiled.
  MetadataSet wanted_metadata;

  // The variables in reach, innermost last. A variable's position here is its slot in the Environment.
  std::vector<Variable> variables;

  // How many more bytes of constants may be computed while compiling, when no time limit applies yet.
  std::size_t folding_budget = bson::max_document_size;
};

// Throws FailedToParse unless a user may give a variable this name.
void check_variable_name(std::string_view name);

// What changes while compiled code runs. Compiled code is immutable and may be shared; an Environment has one thread.
struct Environment {
  // An expression overwrites the slots past those of its own CompileScope. So code that was compiled with more
  // variables, such as a $lookup's pipeline, needs a copy of the Environment if it takes turns with the code around it.
  void bind(std::size_t slot, bson::Value value) {
    if (slot >= slots.size()) slots.resize(slot + 1);
    slots[slot] = std::move(value);
  }

  // Returns `now`, which the first call fixes. Call it before copying the Environment, so that the copies agree.
  const bson::Value& current_time();

  const bson::Collator* collator = nullptr;  // The collator of the CompileScope.
  Interrupt* interrupt = nullptr;            // Loops poll the interrupt. It is never null while code runs.
  std::vector<bson::Value> slots;            // The values of the variables. The vector grows on demand.
  bson::Value now;  // The time of $$NOW and $currentDate. It is missing until first asked for, and then fixed.
  bson::Timestamp cluster_time{};       // The value of $$CLUSTER_TIME.
  bool keeps_empty_timestamps = false;  // Otherwise a replacement fills them in with that time.
  ArrayOffsets array_offsets;
  bson::DocumentView metadata;  // What $meta reads: see MetadataInUse.
};

// Shows $meta the metadata of one row, for as long as this object lives.
class MetadataInUse {
 public:
  MetadataInUse(Environment& environment, bson::DocumentView metadata)
      : environment_(environment), outer_(std::exchange(environment.metadata, metadata)) {}
  MetadataInUse(const MetadataInUse&) = delete;
  MetadataInUse& operator=(const MetadataInUse&) = delete;
  ~MetadataInUse() { environment_.metadata = outer_; }

 private:
  Environment& environment_;
  bson::DocumentView outer_;
};

}  // namespace sheaf::query
