#include "query/lang/match/explain_failure.h"

#include <vector>

#include "engine/base/fail.h"
#include "engine/bson/builder.h"
#include "engine/bson/validate.h"
#include "query/lang/common/path.h"
#include "query/lang/match/leaf_operators.h"
#include "query/lang/match/matcher.h"
#include "query/lang/match/parser.h"
#include "query/lang/match/schema.h"
#include "query/lang/match/test.h"

namespace sheaf::query {
namespace {

using bson::Builder;
using bson::Document;
using bson::DocumentView;
using bson::Field;
using bson::ValueView;

// Leaves room in a reply for the errors of other documents.
constexpr std::size_t max_details_size = 1024 * 1024;

// Splits a filter into filters of one operator each, all of which must hold.
std::vector<Document> split_into_clauses(DocumentView filter) {
  std::vector<Document> clauses;
  for (const Field field : filter) {
    if (field.name == "$comment") continue;
    if (field.name.starts_with('$') || !is_operator_document(field.value)) {
      clauses.push_back(Builder().add(field).finish());
      continue;
    }
    const DocumentView operators = field.value.as_document();
    for (const Field condition : operators) {
      if (condition.name == "$options") continue;
      const ValueView options = condition.name == "$regex" ? operators["$options"] : ValueView();
      clauses.push_back(Builder().open_document(field.name).add(condition).add("$options", options).close().finish());
    }
  }
  return clauses;
}

// Each function adds fields that say why a filter had the outcome `matched`. A match is at fault under a negation.
class Explainer {
 public:
  Explainer(DocumentView document, CompileScope& scope, Environment& environment, Builder& out)
      : document_(document), scope_(scope), environment_(environment), out_(out) {}

  void explain_filter(DocumentView filter, bool matched) {
    const std::vector<Document> clauses = split_into_clauses(filter);
    if (clauses.size() == 1) return explain_clause(clauses.front(), matched);
    explain_junction("$and", {clauses.begin(), clauses.end()}, matched);
  }

 private:
  void explain_clause(DocumentView clause, bool matched) {
    const auto [name, argument] = clause.front();
    if (!name.starts_with('$') || is_dbref_name(name)) return explain_condition(clause, matched);
    if (name == "$and" || name == "$or" || name == "$nor") {
      std::vector<DocumentView> filters;
      for (const ValueView filter : argument.as_array()) filters.push_back(filter.as_document());
      return explain_junction(name, filters, name == "$nor" ? !matched : matched);
    }
    out_.add("operatorName", name);
    if (name != "$jsonSchema") {
      out_.add("specifiedAs", clause).add("reason", matched ? "the expression is true" : "the expression is false");
      if (name == "$expr") out_.add("expressionResult", matched);
    } else if (matched) {
      out_.add("reason", "the schema accepts the document");
    } else {
      Schema(argument).explain("schemaRulesNotSatisfied", document_.as_value(), *environment_.interrupt, out_);
    }
  }

  // Lists the filters that had the outcome `matched`.
  void explain_junction(std::string_view name, const std::vector<DocumentView>& filters, bool matched) {
    out_.add("operatorName", name).open_array(matched ? "clausesSatisfied" : "clausesNotSatisfied");
    for (std::int32_t index = 0; index < std::ssize(filters); ++index) {
      if (matches_document(parse_predicate(filters[index], scope_), document_, environment_) != matched) continue;
      out_.open_document().add("index", index).open_document("details");
      explain_filter(filters[index], matched);
      out_.close().close();
    }
    out_.close();
  }

  void explain_condition(DocumentView clause, bool matched) {
    const auto [path, condition] = clause.front();
    const std::string_view implied = condition.type() == bson::Type::Regex ? "$regex" : "$eq";
    const auto [name, argument] =
        is_operator_document(condition) ? condition.as_document().front() : Field{implied, {}};
    out_.add("operatorName", name);
    if (name == "$not") {
      out_.open_document("details");
      explain_filter(Builder().add(path, argument).finish_view(), !matched);
      out_.close();
      return;
    }

    const std::vector<ValueView> values = values_at(path, name != "$all" && name != "$elemMatch" && name != "$size");
    out_.add("specifiedAs", clause);
    if (values.empty() || name == "$exists") {
      out_.add("reason", values.empty() ? "the field is missing" : "the field exists");
      return;
    }
    out_.add("reason", matched ? "the value meets the condition" : "the value does not meet the condition");
    if (values.size() == 1) {
      out_.add("consideredValue", values.front());
      if (name == "$type") out_.add("consideredType", bson::type_name(values.front().type()));
    } else {
      out_.open_array("consideredValues");
      for (const ValueView value : values) out_.push(value);
      out_.close();
    }
  }

  // Returns the values that a condition on `path` is tried on. They are found by a test that notes each value and
  // passes none.
  std::vector<ValueView> values_at(std::string_view path, bool enters_arrays) {
    std::vector<ValueView> values;
    Predicate collector = make_leaf(Predicate::Kind::Other, path);
    collector.test = make_test(Predicate::Test::Subject::Value, [&](ValueView value, Environment&) {
      if (enters_arrays && value.is_array() && !value.as_array().empty()) {
        values.insert(values.end(), value.as_array().begin(), value.as_array().end());
      } else if (!value.is_missing()) {
        values.push_back(value);
      }
      return false;
    });
    matches_document(collector, document_, environment_);
    return values;
  }

  DocumentView document_;
  CompileScope& scope_;
  Environment& environment_;
  Builder& out_;
};

}  // namespace

Document explain_failure(DocumentView filter, DocumentView document, CompileScope& scope, Environment& environment) {
  const auto only_reason = [](std::string_view reason) { return Builder().add("reason", reason).finish(); };
  try {
    Builder out;
    Explainer(document, scope, environment, out).explain_filter(filter, false);
    Document details = out.finish();
    if (details.bytes().size() <= max_details_size && !bson::is_deeper_than(details, bson::max_stored_depth)) {
      return details;
    }
    return only_reason("the details are too large to report");
  } catch (const Error& error) {
    // The builder reached a limit, or a clause failed that matching had no need to evaluate.
    environment.interrupt->check();
    return only_reason(error.what());
  }
}

}  // namespace sheaf::query
