#include "engine/base/fail.h"
#include "engine/bson/json.h"
#include "engine/bson/sort_key.h"
#include "query/exec/basic_stages.h"
#include "query/lang/common/document_paths.h"
#include "query/lang/window/functions.h"
#include "query/pipeline/stages.h"

// $setWindowFields, and $fill, which is short for it.
namespace sheaf::query {
namespace {

using bson::DocumentView;
using bson::Value;
using bson::ValueView;

struct Windows {
  std::string partition_key(DocumentView document, Environment& environment) const {
    if (!partition) return {};
    const Value value = partition->evaluate(document, environment);
    if (value.is_array()) fail(ErrorCode::TypeMismatch, "partitionBy cannot be an array: {}", bson::describe(value));
    return bson::sort_key(value.is_missing() ? bson::null : value, environment.collator);
  }

  ExpressionPtr partition;  // Null if all documents are in one, and then they come sorted.
  SortPattern sort;
  std::vector<window::Function> functions;
  ProjectionPtr amendment;  // Sets each output from its variable.
  std::size_t first_slot = 0;
};

// Spools one partition at a time, which each column then reads at its own pace.
class WindowStage final : public Stage {
 public:
  WindowStage(const Windows& windows, Run& run, StagePtr input)
      : windows_(windows), environment_(run.context.environment), input_(std::move(input)), partition_(run.context) {
    if (!windows.partition) return;
    input_ = make_keyed_sort_stage(run.context, std::move(input_), [this](DocumentView document) {
      std::string key = windows_.partition_key(document, environment_);
      return windows_.sort.empty() ? key : key + windows_.sort.key_of(document, environment_.collator);
    });
  }

  Output next() override {
    if (!rows_) upcoming_ = input_->next();
    Output row = rows_ ? rows_->next() : std::nullopt;
    if (!row) {
      start_partition();
      row = rows_->next();
      if (!row) return std::nullopt;
    }
    // All are computed before any is bound, since the inputs use those slots for their own variables.
    results_.clear();
    for (const window::ColumnPtr& column : columns_) results_.push_back(column->at(*row, position_));
    for (std::size_t at = 0; at < results_.size(); ++at) {
      environment_.bind(windows_.first_slot + at, std::move(results_[at]));
    }
    ++position_;
    output_.reset();
    windows_.amendment->apply(*row, environment_, output_);
    return output_.finish_view();
  }

 private:
  void start_partition() {
    columns_.clear();
    partition_.clear();
    const std::string key = upcoming_ ? windows_.partition_key(*upcoming_, environment_) : "";
    while (upcoming_ && (partition_.size() == 0 || windows_.partition_key(*upcoming_, environment_) == key)) {
      partition_.append(upcoming_->bytes());
      upcoming_ = input_->next();
    }
    rows_.emplace(partition_);
    position_ = 0;
    for (const window::Function& function : windows_.functions) columns_.push_back(function(partition_, environment_));
  }

  const Windows& windows_;
  Environment& environment_;
  StagePtr input_;
  Output upcoming_;  // The first row of the next partition.
  Spool partition_;
  std::optional<Spool::Reader> rows_;
  std::int64_t position_ = 0;
  std::vector<window::ColumnPtr> columns_;
  std::vector<Value> results_;
  bson::Builder output_;
};

// The outputs are written as $addFields would write them.
void compile_amendment(DocumentView outputs, Scope& scope, Windows& windows) {
  const StageSite::Variables results(scope);
  windows.first_slot = scope.variables.size();
  bson::Builder fields;
  for (const bson::Field output : outputs) {
    const std::string variable = fmt::format("output{}", scope.variables.size());
    scope.declare(variable);
    fields.add(checked_path(output.name), "$$" + variable);
  }
  try {
    windows.amendment = parse_reshaping_stage({"$addFields", fields.finish_view().as_value()}, scope);
  } catch (const Error& collision) {
    fail(ErrorCode{6307900}, "the outputs of $setWindowFields conflict: {}", collision.what());
  }
}

// The partition of $fill, as $setWindowFields takes it.
Value read_partition(Arguments& options) {
  const ValueView expression = options.any("partitionBy");
  const std::optional<bson::ArrayView> fields = options.array("partitionByFields");
  if (!expression.is_nullish() && !expression.is_string() && !expression.is_document()) {
    fail(ErrorCode::TypeMismatch, "the partitionBy of $fill is a string or a document");
  }
  if (!fields) return Value::borrow(expression);
  if (!expression.is_nullish()) fail(ErrorCode{6050204}, "$fill takes partitionBy or partitionByFields, not both");
  bson::Builder partition;
  for (std::size_t count = 0; const ValueView field : *fields) {
    if (!field.is_string()) fail(ErrorCode::TypeMismatch, "partitionByFields holds the names of fields");
    partition.add(fmt::format("field{}", count++), "$" + checked_path(field.as_string()));
  }
  return partition.finish_value();
}

}  // namespace

namespace stages {

void parse_set_window_fields(const StageSite& site) {
  Scope& scope = site.scope();
  Arguments options(site.options(ErrorCode::FailedToParse), site.name);
  const ValueView partition = options.any("partitionBy");
  const DocumentView sort = options.document_or_empty("sortBy");
  const DocumentView outputs = options.required("output", &Arguments::document);
  options.finish();

  Windows windows{.sort = SortPattern::parse(sort)};
  if (!partition.is_missing()) windows.partition = parse_expression(partition, scope);
  if (const Value* constant = windows.partition ? windows.partition->constant() : nullptr) {
    if (constant->is_array()) fail(ErrorCode::TypeMismatch, "partitionBy cannot be an array");
    windows.partition = nullptr;
  }
  for (const bson::Field output : outputs) {
    windows.functions.push_back(window::parse_function(output.value, windows.sort, scope));
  }
  compile_amendment(outputs, scope, windows);
  if (!windows.partition && !sort.empty()) site.expand_to(bson::Builder().add("$sort", sort).finish());
  Step::Effect effect{.fields = windows.amendment->field_use()};
  for (const std::string& path : windows.sort.paths()) effect.fields.reads.push_back(path);
  site.add_stage<WindowStage>(std::move(windows), std::move(effect));
}

void parse_fill(const StageSite& site) {
  Arguments options(site.options(ErrorCode::FailedToParse), site.name);
  const Value partition = read_partition(options);
  const DocumentView sort = options.document_or_empty("sortBy");
  const DocumentView outputs = options.required("output", &Arguments::document);
  options.finish();

  if (outputs.empty()) fail(ErrorCode{6050203}, "$fill needs at least one output");
  bson::Builder by_method;
  bson::Builder by_value;
  for (const auto [path, rule] : outputs) {
    if (!rule.is_document()) fail(ErrorCode{6050200}, "each output of $fill is a document");
    Arguments choice(rule.as_document(), "an output of $fill");
    const std::optional<std::string_view> method = choice.string("method");
    const ValueView value = choice.any("value");
    choice.finish();
    if (!method && value.is_missing()) continue;
    if (method && !value.is_missing()) fail(ErrorCode{6050201}, "an output of $fill has a method or a value, not both");
    const std::string field = fmt::format("${}", path);
    if (!method) {
      by_value.open_document(path).open_array("$ifNull").push(field).push(value).close().close();
    } else if (*method == "locf" || *method == "linear") {
      by_method.open_document(path).add(*method == "locf" ? "$locf" : "$linearFill", field).close();
    } else {
      fail(ErrorCode{6050202}, "the method of $fill is locf or linear, not '{}'", *method);
    }
  }
  if (const DocumentView functions = by_method.finish_view(); !functions.empty()) {
    bson::Builder stage;
    stage.open_document("$setWindowFields").add("partitionBy", partition).add("sortBy", sort).add("output", functions);
    site.expand_to(stage.close().finish_view());
  }
  site.expand_to(bson::Builder().add("$addFields", by_value.finish_view()).finish());
}

}  // namespace stages
}  // namespace sheaf::query
