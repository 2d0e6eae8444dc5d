#pragma once

#include <string>
#include <vector>

#include "query/lang/expr/expression.h"
#include "query/pipeline/pipeline.h"

namespace sheaf::query {

class JoinTable;

// The foreign side of $lookup or $graphLookup: a pipeline that is opened for each outer document. Immutable.
//
// Its first steps are the same every time. What the next step asks for is then found by an index of the collection, or
// else in a JoinTable of what those first steps gave, which is built once for the whole command.
class Join {
 public:
  // With a `foreign_path`, the documents are first matched by that field, after the steps of any view. The scope still
  // has the variables that the draft was compiled with.
  Join(const Draft& draft, std::string foreign_path, Scope& scope);

  // `values` are those to look for at the foreign path. The variables must stay bound while the stage runs.
  StagePtr open(Run& run, std::vector<bson::ValueView> values) const;

 private:
  struct State;

  // From {$expr: {$eq: [foreign, local]}}, or from $in if `local` is a list.
  struct Equality {
    ExpressionPtr foreign;  // Reads no variable.
    ExpressionPtr local;    // Reads no document.
    std::string path;       // If `foreign` is just a field.
    bool is_list = false;
  };

  // What one outer document asks for.
  struct Probe;

  void find_equalities(bson::ValueView expression, Scope& scope);
  bool add_equality(bson::ValueView foreign, bson::ValueView local, bool is_list, Scope& scope);
  std::optional<Probe> probe_equalities(Context& context) const;
  bool reads_collection(const Probe& probe, State& state, Context& context) const;
  const JoinTable& table(Run& run, State& state) const;
  void add_keys_of(bson::DocumentView document, Context& context, std::vector<std::string>& keys) const;

  CollectionPtr collection_;
  bool is_plain_ = false;  // It has no steps at all.
  std::vector<Step> first_steps_;
  bool first_steps_vary_ = false;  // Only those before a foreign path can, and then there is no table.
  std::string foreign_path_;
  std::vector<Equality> equalities_;  // Only without a foreign path. At most one is a list.
  Pipeline whole_;
  Pipeline invariant_;
  Pipeline varying_;
};

}  // namespace sheaf::query
