#include "engine/base/fail.h"
#include "engine/bson/json.h"
#include "query/access/statistics.h"
#include "query/catalog/catalog.h"
#include "query/exec/basic_stages.h"
#include "query/exec/sort/spool.h"
#include "query/lang/common/document_paths.h"
#include "query/lang/common/stack.h"
#include "query/lang/expr/expression.h"
#include "query/pipeline/needed_fields.h"
#include "query/pipeline/stages.h"

// The stages whose documents come from elsewhere: an expression, the catalog, or pipelines of their own.
namespace sheaf::query {
namespace {

using bson::DocumentView;
using bson::Value;
using bson::ValueView;

constexpr std::size_t max_facet_bytes = std::size_t{100} << 20;

StagePtr open_documents(const Expression& list, Context& context) {
  const Value array = list.evaluate({}, context.environment);
  if (!array.is_array()) fail(ErrorCode{5858203}, "$documents needs an array, not {}", bson::describe(array));
  std::vector<bson::Document> documents;
  for (const ValueView element : array.as_array()) {
    context.interrupt().poll();
    if (!element.is_document()) fail(ErrorCode{40228}, "$documents holds {}, not a document", bson::describe(element));
    documents.push_back(bson::Document::copy_of(element.as_document()));
  }
  return make_documents_stage(std::move(documents));
}

struct StatisticsRequest {
  bson::Document answer(Context& context) const {
    bson::Builder out;
    out.add("ns", name).add("localTime", context.environment.current_time());
    if ((scale || counts) && !collection) fail(ErrorCode::NamespaceNotFound, "there is no collection {}", name);
    if (scale) {
      add_storage_statistics(context.transaction, collection.get(), *scale, out.open_document("storageStats"));
      out.close();
    }
    if (counts) out.add("count", Value::narrowest(context.transaction.get_tally(collection->size_key()).count));
    return out.finish();
  }

  std::string name;
  CollectionPtr collection;
  std::optional<std::int64_t> scale;  // Set if storageStats is wanted.
  bool counts = false;
};

class UnionStage final : public Stage {
 public:
  UnionStage(const Pipeline& other, Run& run, StagePtr input) : other_(other), run_(run), source_(std::move(input)) {}

  Output next() override {
    check_stack_for_stages();
    const Output document = source_->next();
    if (document || std::exchange(is_on_other_, true)) return document;
    source_ = other_.open(run_);
    return source_->next();
  }

 private:
  const Pipeline& other_;
  Run& run_;
  StagePtr source_;
  bool is_on_other_ = false;
};

using Facets = std::vector<std::pair<std::string, Pipeline>>;

// Spools its input, and runs one pipeline after another over that.
class FacetStage final : public Stage {
 public:
  FacetStage(const Facets& facets, Run& run, StagePtr input) : facets_(facets), run_(run), input_(std::move(input)) {}

  Output next() override {
    check_stack_for_stages();
    StagePtr input = std::move(input_);
    if (!input) return std::nullopt;
    Spool spool(run_.context);
    if (facets_.size() > 1) spool.append_all(*input);
    for (const auto& [name, pipeline] : facets_) {
      const StagePtr results = pipeline.open(run_, facets_.size() > 1 ? spool.open() : std::exchange(input, nullptr));
      output_.open_array(name);
      while (const Output document = results->next()) {
        if (output_.push(*document).size() <= max_facet_bytes) continue;
        fail(ErrorCode{4031700}, "the document that $facet builds may have {} bytes", max_facet_bytes);
      }
      output_.close();
    }
    return output_.finish_view();
  }

 private:
  const Facets& facets_;
  Run& run_;
  StagePtr input_;  // Null once it has been read.
  bson::Builder output_;
};

}  // namespace

namespace stages {

void parse_documents(const StageSite& site) {
  const ExpressionPtr list = parse_expression(site.argument, site.scope());
  site.add(Step::Source([list](Run& run) {
    return make_deferred_stage([&list = *list, &run] { return open_documents(list, run.context); });
  }));
}

void parse_current_op(const StageSite& site) {
  if (site.source.database() != "admin" || !site.compiler.list_operations) {
    fail(ErrorCode::InvalidNamespace, "$currentOp needs the command {{aggregate: 1}} on the admin database");
  }
  Arguments options(site.options(ErrorCode::FailedToParse), site.name);
  const bool all_users = options.flag("allUsers");
  const bool idle_sessions = options.boolean("idleSessions").value_or(true);
  options.ignore({"idleConnections", "idleCursors", "localOps", "truncateOps"});
  options.finish(ErrorCode::FailedToParse);
  site.add(Step::Source([entries = site.compiler.list_operations(all_users, idle_sessions)](Run& /*run*/) {
    return make_documents_stage(entries);
  }));
}

void parse_coll_stats(const StageSite& site) {
  Arguments options(site.options(ErrorCode{5447000}), site.name);
  Context& context = site.compiler.context;
  if (const CollectionPtr source = context.catalog.find(context.transaction, site.source)) source->require_not_view();
  StatisticsRequest request{.name = site.source.full_name(), .collection = site.draft.collection};
  if (const auto storage = options.document("storageStats")) {
    Arguments storage_options(*storage, "storageStats");
    request.scale = storage_options.integer("scale").value_or(1);
    if (*request.scale < 1) fail(ErrorCode::BadValue, "the scale must be at least 1");
    storage_options.ignore({"verbose", "waitForLock", "numericOnly"});
    storage_options.finish();
  }
  if (const auto count = options.document("count")) {
    if (!count->empty()) fail(ErrorCode{31170}, "the count of $collStats takes no options");
    request.counts = true;
  }
  options.refuse({"latencyStats", "queryExecStats"});
  options.finish();
  site.add(Step::Source([request](Run& run) { return make_documents_stage({request.answer(run.context)}); }));
}

void parse_union_with(const StageSite& site) {
  std::optional<std::string_view> source;
  ValueView stages;
  if (site.argument.is_string()) {
    source = site.argument.as_string();
  } else {
    Arguments options(site.options(ErrorCode::FailedToParse), site.name);
    source = options.string("coll");
    stages = options.any("pipeline");
    options.finish();
  }
  site.add_stage<UnionStage>(
      Pipeline(site.compiler.compile(site.source.database(), source, stages, Compiler::Place::Union)),
      {.fields = FieldUse::passing()});
}

void parse_facet(const StageSite& site) {
  const DocumentView specification = site.options(ErrorCode{40169});
  if (specification.empty()) fail(ErrorCode{40169}, "$facet needs at least one pipeline");
  Facets facets;
  FieldUse fields = FieldUse::only();
  for (const auto [name, stages] : specification) {
    if (name.find('.') != std::string_view::npos) fail(ErrorCode{16412}, "the facet name '{}' has a dot", name);
    if (!stages.is_array()) fail(ErrorCode{40170}, "the facet '{}' must be an array of stages", name);
    for (const ValueView stage : stages.as_array()) {
      if (!stage.is_document()) fail(ErrorCode{40171}, "a stage of the facet '{}' is no document", name);
    }
    Draft draft = site.compiler.compile(site.source.database(), std::nullopt, stages, Compiler::Place::Facet);
    for (std::string& path : NeededFields(draft.steps).paths()) fields.reads.push_back(std::move(path));
    facets.emplace_back(checked_path(name), std::move(draft));
  }
  site.add_stage<FacetStage>(std::move(facets), {.fields = std::move(fields)});
}

}  // namespace stages
}  // namespace sheaf::query
