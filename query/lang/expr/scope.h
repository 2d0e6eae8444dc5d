#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/interrupt.h"
#include "engine/bson/collator.h"
#include "engine/bson/value.h"

namespace sheaf::query {

// What a filter, expression or update may refer to while it is being compiled.
struct Scope {
  struct Variable {
    std::string name;
    bool is_constant = false;
    bson::Value constant;  // Such as one of a command's `let`. The others live in the Environment.
  };

  // Adds a variable that a user named, and returns the slot for Environment::bind(). Throws if the name is not allowed.
  std::size_t declare(std::string_view name);

  // Takes any name, so it also serves built-in ones such as $redact's KEEP.
  void define_constant(std::string_view name, const bson::Value& value);

  // Notes that an expression reads this path of the document, or all of it if the path is empty. The expression keeps
  // the result, so a read no longer counts once it has been dropped as a branch that can never run.
  using Read = std::shared_ptr<const std::string>;
  [[nodiscard]] Read note_read(std::string path);

  // Removes all but the first `kept` of document_reads, and returns the paths of those that still count.
  std::vector<std::string> take_reads(std::size_t kept);

  bson::CollatorPtr collator;

  // The variables in reach, innermost last. A variable's position here is its slot in the Environment.
  std::vector<Variable> variables;

  // How many more bytes of constants may be computed while compiling, when no time limit applies yet.
  std::size_t folding_budget = bson::max_document_size;

  // The references to the document compiled so far. An expression that adds none needs no document.
  std::vector<std::weak_ptr<const std::string>> document_reads;
};

// Throws FailedToParse unless a user may give a variable this name.
void check_variable_name(std::string_view name);

// What changes while compiled code runs. Compiled code is immutable and may be shared; an Environment has one thread.
struct Environment {
  // An expression overwrites the slots past those of its own Scope. So code that was compiled with more variables, such
  // as a $lookup's pipeline, needs a copy of the Environment if it takes turns with the code around it.
  void bind(std::size_t slot, bson::Value value) {
    if (slot >= slots.size()) slots.resize(slot + 1);
    slots[slot] = std::move(value);
  }

  // `now`, which the first call fixes. Call it before copying the Environment, so that the copies agree.
  const bson::Value& current_time();

  const bson::Collator* collator = nullptr;  // The Scope's.
  Interrupt* interrupt = nullptr;            // Never null while code runs. Loops poll it.
  std::vector<bson::Value> slots;            // Grown on demand.
  bson::Value now;                           // $$NOW and $currentDate: missing until first asked for, then fixed.
  bson::Timestamp cluster_time{};            // $$CLUSTER_TIME.
};

}  // namespace sheaf::query
