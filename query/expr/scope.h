#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "engine/bson/collator.h"
#include "engine/bson/value.h"
#include "engine/interrupt.h"

namespace sheaf::query {

// What a filter, expression or update may refer to while it is being compiled.
struct Scope {
  struct Variable {
    std::string name;
    bool is_constant = false;
    bson::Value constant;  // Such as one of a command's `let`. The others live in the Environment.
  };

  bson::CollatorPtr collator;

  // The variables in reach, innermost last. A variable's position here is its slot in the Environment.
  std::vector<Variable> variables;
};

// What changes while compiled code runs. Compiled code is immutable and may be shared; an Environment has one thread.
struct Environment {
  const bson::Collator* collator = nullptr;  // The Scope's.
  Interrupt* interrupt = nullptr;            // Never null while code runs. Loops poll it.
  std::vector<bson::Value> slots;            // Grown on demand.
  bson::Value now;                           // $$NOW and $currentDate: missing until first asked for, then fixed.
  bson::Timestamp cluster_time{};            // $$CLUSTER_TIME.
};

}  // namespace sheaf::query
