// $out and $merge.
#include <algorithm>

#include "engine/base/fail.h"
#include "engine/bson/collator.h"
#include "engine/bson/json.h"
#include "query/catalog/catalog.h"
#include "query/lang/common/arguments.h"
#include "query/lang/common/document_paths.h"
#include "query/lang/update/update.h"
#include "query/plan/lower/stages.h"

namespace sheaf::query {
namespace {

using bson::DocumentView;
using bson::Value;
using bson::ValueView;

Namespace checked_target(std::string_view database, std::string_view collection, ErrorCode if_system,
                         ErrorCode if_internal) {
  Namespace target(database, collection);
  if (collection.starts_with("system.")) {
    fail(if_system, "a pipeline cannot write to {}", target.full_name());
  }
  if (database == "admin" || database == "config" || database == "local") {
    fail(if_internal, "a pipeline cannot write to the database {}", database);
  }
  return target;
}

Namespace parse_merge_target(ValueView into, std::string_view database) {
  if (into.is_string() && into.as_string().empty()) fail(ErrorCode::MergeTargetEmpty, "$merge needs a collection");
  if (into.is_string())
    return checked_target(database, into.as_string(), ErrorCode::MergeToSystemCollection,
                          ErrorCode::MergeToInternalDatabase);
  if (!into.is_document())
    fail(ErrorCode::MergeTargetWrongType, "the target of $merge is a name, or a document with db and coll");
  Arguments options(into.as_document(), "into");
  const std::string_view given_database = options.string("db").value_or("");
  const std::string_view collection = options.string("coll").value_or("");
  options.finish();
  if (collection.empty()) fail(ErrorCode::MergeTargetMissingCollection, "$merge needs a collection");
  return checked_target(given_database.empty() ? database : given_database, collection,
                        ErrorCode::MergeToSystemCollection, ErrorCode::MergeToInternalDatabase);
}

std::set<std::string> parse_on(ValueView given) {
  if (given.is_missing()) return {"_id"};
  if (given.is_string()) return {checked_path(given.as_string())};
  if (!given.is_array()) fail(ErrorCode::MergeOnWrongType, "'on' is a field or an array of fields");
  if (given.as_array().empty()) fail(ErrorCode::MergeOnEmpty, "'on' needs at least one field");
  std::set<std::string> paths;
  for (const ValueView path : given.as_array()) {
    if (!path.is_string())
      fail(ErrorCode::MergeOnFieldNotString, "'on' holds the names of fields, not {}", bson::describe(path));
    if (!paths.insert(checked_path(path.as_string())).second)
      fail(ErrorCode::MergeOnFieldRepeated, "'on' repeats a field");
  }
  return paths;
}

template <class Choice>
Choice parse_choice(std::string_view given, std::initializer_list<std::string_view> names) {
  const auto found = std::ranges::find(names, given);
  if (found == names.end()) fail(ErrorCode::BadValue, "$merge has no action '{}'", given);
  return static_cast<Choice>(found - names.begin());
}

void parse_merge_pipeline(ValueView stages, std::optional<DocumentView> let, CompileScope& scope,
                          node::MergeInto& merge) {
  bson::Builder definitions;
  definitions.add_fields(let.value_or(DocumentView()));
  const Value whole_document("$$ROOT");
  if (!let || !let->contains("new")) {
    definitions.add("new", whole_document);
  } else if (!(*let)["new"].is_identical_to(whole_document)) {
    fail(ErrorCode::MergeRedefinesNew, "the variable 'new' of $merge can only be $$ROOT");
  }
  const StageSite::LocalVariables declared(scope);
  merge.variables = Bindings(definitions.finish_view(), scope);
  merge.when_matched = node::MergeInto::WhenMatched::Pipeline;
  merge.pipeline = Value::copy_of(stages);
  merge.update = Update::parse(merge.pipeline, {}, scope);
}

void parse_merge_actions(Arguments& options, CompileScope& scope, node::MergeInto& merge) {
  using Matched = node::MergeInto::WhenMatched;
  const ValueView when_matched = options.any("whenMatched");
  const std::optional<DocumentView> let = options.document("let");
  if (when_matched.is_array()) {
    parse_merge_pipeline(when_matched, let, scope, merge);
  } else if (when_matched.is_string()) {
    merge.when_matched = parse_choice<Matched>(when_matched.as_string(), {"replace", "keepExisting", "merge", "fail"});
  } else if (!when_matched.is_missing()) {
    fail(ErrorCode::MergeWhenMatchedWrongType, "whenMatched is a string or a pipeline");
  }
  merge.when_not_matched = parse_choice<node::MergeInto::WhenNotMatched>(
      options.string("whenNotMatched").value_or("insert"), {"insert", "discard", "fail"});
  if ((merge.when_matched == Matched::KeepExisting || merge.when_matched == Matched::Fail) &&
      merge.when_not_matched != node::MergeInto::WhenNotMatched::Insert) {
    fail(ErrorCode::MergeModesIncompatible, "if whenMatched is keepExisting or fail, whenNotMatched must be insert");
  }
  if (let && !when_matched.is_array())
    fail(ErrorCode::MergeLetWithoutPipeline, "the let of $merge needs a pipeline in whenMatched");
}

// A document must have at most one match.
void require_unique_index(const node::MergeInto& merge, const Collection* target, const bson::Collator* collator) {
  const auto is_on_the_fields = [&](const Index& index) {
    const IndexSpec& spec = index.spec();
    return spec.is_unique() && !spec.is_for_search() && !spec.partial_filter &&
           std::set(spec.paths.begin(), spec.paths.end()) == merge.on &&
           bson::Collator::same(spec.collator.get(), collator);
  };
  if (merge.on == std::set<std::string>{"_id"}) return;
  if (target != nullptr && std::ranges::any_of(target->indexes, is_on_the_fields)) return;
  fail(ErrorCode::MergeNeedsUniqueIndex,
       "$merge needs a unique index on exactly the fields of 'on', with the pipeline's collation");
}

}  // namespace

namespace stages {

void parse_out(const StageSite& site) {
  std::string_view database = site.source.database();
  std::string_view collection;
  std::optional<Series> series;
  if (site.argument.is_string()) {
    collection = site.argument.as_string();
  } else {
    Arguments options(site.options(ErrorCode::OutArgumentWrongType), site.name);
    database = options.required("db", &Arguments::string);
    collection = options.required("coll", &Arguments::string);
    if (const auto given = options.document("timeseries")) series = Series::parse(*given);
    options.finish();
  }
  const Namespace target =
      checked_target(database, collection, ErrorCode::OutToSystemCollection, ErrorCode::OutToInternalDatabase);
  site.lowering.host.require(PipelineHost::Access::Replace, target);
  site.add(node::Out{target, site.lowering.host.bypasses_validation(), std::move(series)});
}

void parse_merge(const StageSite& site) {
  const bool is_name = site.argument.is_string();
  Arguments options(is_name ? DocumentView() : site.options(ErrorCode::TypeMismatch), site.name);
  node::MergeInto merge{
      .target = parse_merge_target(is_name ? site.argument : options.required("into"), site.source.database()),
      .bypass_validation = site.lowering.host.bypasses_validation(),
      .on = parse_on(options.any("on"))};
  parse_merge_actions(options, site.scope(), merge);
  options.finish();
  site.lowering.host.require(PipelineHost::Access::Merge, merge.target);
  QueryContext& context = site.lowering.context;
  const CollectionPtr target = context.catalog.find(context.transaction, merge.target);
  if (target) target->require_not_view();
  if (target) target->require_not_series("merged into");
  require_unique_index(merge, target.get(), context.collator());
  site.add(std::move(merge));
}

}  // namespace stages

}  // namespace sheaf::query
