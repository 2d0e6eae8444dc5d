#pragma once

#include <span>

#include "query/plan/plan.h"

namespace sheaf::query {

// What the rules know of a node that lowering has written. For a kind that it does not mention, each function gives the
// answer that allows no rewrite.

using Nodes = std::span<const PlanNode>;

// Which paths of its input the node reads and overwrites.
FieldUse field_use_of(const PlanNode& node);

// Its variables and its randomness include those of its branches.
Dependencies dependencies_of(const PlanNode& node);

// Whether it may give other rows each time that it is opened on the same input.
bool varies(const Dependencies& dependencies);

// Whether it gives exactly one row for each input, in the same order, and treats each by itself.
bool is_one_to_one(const PlanNode& node);

// For a node that treats each row by itself. Nothing for any other, or if the node computes the value or drops it.
std::optional<Origin> origin_of(const PlanNode& node, std::string_view path);

// What a run of Skip and Limit nodes lets through.
struct RowSlice {
  explicit RowSlice(Nodes nodes);

  std::size_t node_count = 0;
  std::size_t begin = 0;
  std::optional<std::size_t> end;
};

// How many inputs the nodes can need at most, if they have a limit. It looks past those that drop no row.
std::optional<std::size_t> rows_needed(Nodes nodes);

// What the nodes need of their input, given what is needed of their output.
Needs needs_of(Nodes nodes, const Needs& of_output);

// The outermost paths of their input on which the output of the nodes depends. Nothing for the whole document.
std::optional<std::vector<std::string>> fields_needed(Nodes nodes, const Needs& of_output = {});

}  // namespace sheaf::query
