#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "query/lang/expr/scope.h"
#include "query/lang/match/predicate.h"

namespace sheaf::query {

// Tests a long $or in less time than its length. Programs write one to ask for many compound keys, so its branches
// have equalities on the same paths. The table finds the branches by their operands at one such path, and a document is
// put only to those that name one of its values. Thread-safe.
class BranchTable {
 public:
  // Returns null unless the predicate, which outlives the table, is an Or of many branches.
  static std::shared_ptr<const BranchTable> of(const Predicate& predicate);

  explicit BranchTable(const Predicate& disjunction) : branches_(disjunction.children) {}

  bool matches(bson::DocumentView document, Environment& environment) const;

 private:
  // It is built for the first document, since only an Environment has the collation.
  struct Table {
    std::string path;
    std::unordered_map<std::string, std::vector<std::size_t>> by_operand;  // By its sort key.
    std::vector<std::size_t> others;                                       // They have no such equality.
  };

  Table build(const bson::Collator* collator) const;

  const std::vector<Predicate>& branches_;
  mutable std::once_flag built_;
  mutable Table table_;
};

}  // namespace sheaf::query
