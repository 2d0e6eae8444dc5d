#include <absl/container/flat_hash_set.h>

#include "engine/base/fail.h"
#include "engine/bson/json.h"
#include "engine/bson/number.h"
#include "engine/bson/sort_key.h"
#include "query/lang/common/document_paths.h"
#include "query/lang/common/stack.h"
#include "query/pipeline/bindings.h"
#include "query/pipeline/join.h"
#include "query/pipeline/needed_fields.h"
#include "query/pipeline/stages.h"
#include "query/pipeline/unwind.h"

// $lookup and $graphLookup.
namespace sheaf::query {
namespace {

using bson::DocumentView;
using bson::Value;
using bson::ValueView;

// For what one document is joined to, unless an $unwind follows at once.
constexpr std::size_t max_joined_bytes = std::size_t{100} << 20;

// What the two stages have in common.
struct Attachment {
  // Opens the documents that belong to an outer one, which stays valid while they are read.
  std::function<StagePtr(Run&, DocumentView outer)> open;
  std::string path;
  std::optional<Unwind> unwind;
};

// Puts the foreign documents of each input into an array.
class AttachStage final : public Stage {
 public:
  AttachStage(const Attachment& attachment, Run& run, StagePtr input)
      : attachment_(attachment), run_(run), input_(std::move(input)) {}

  Output next() override {
    check_stack_for_stages();
    const Output outer = input_->next();
    if (!outer) return std::nullopt;
    array_.reset(bson::Type::Array);
    for (const StagePtr found = attachment_.open(run_, *outer); const Output document = found->next();) {
      if (array_.push(*document).size() <= max_joined_bytes) continue;
      fail(ErrorCode{4568}, "one document is joined to more than {} bytes; an $unwind as the next stage has no limit",
           max_joined_bytes);
    }
    return with_value_at(*outer, attachment_.path, bson::ArrayView(array_.finish_view()).as_value(), output_);
  }

 private:
  const Attachment& attachment_;
  Run& run_;
  StagePtr input_;
  bson::Builder array_;
  bson::Builder output_;
};

// The same followed by $unwind, with no array in between.
class UnwoundAttachStage final : public Stage {
 public:
  UnwoundAttachStage(const Attachment& attachment, Run& run, StagePtr input)
      : attachment_(attachment), run_(run), input_(std::move(input)), writer_(*attachment.unwind) {}

  Output next() override {
    check_stack_for_stages();
    for (;;) {
      if (!found_) {
        outer_ = input_->next();
        if (!outer_) return std::nullopt;
        found_ = attachment_.open(run_, *outer_);
        position_ = 0;
      }
      if (const Output document = found_->next()) {
        return writer_.with_element(*outer_, document->as_value(), position_++);
      }
      found_.reset();
      if (position_ == 0 && attachment_.unwind->preserves_empty) return writer_.with_element(*outer_, {}, {});
    }
  }

 private:
  const Attachment& attachment_;
  Run& run_;
  StagePtr input_;
  Unwind::Writer writer_;
  Output outer_;
  StagePtr found_;
  std::int64_t position_ = 0;
};

void add_attachment(const StageSite& site, Attachment attachment, std::vector<std::string> reads = {}) {
  FieldUse fields = FieldUse::passing(std::move(reads), {attachment.path});
  if (!site.following.empty() && site.following.front().contains("$unwind")) {
    if (Unwind unwind = Unwind::parse(site.following.front()["$unwind"]); unwind.path == attachment.path) {
      attachment.unwind = std::move(unwind);
      site.following = site.following.subspan(1);
      Step::Effect effect = attachment.unwind->effect();
      effect.fields.reads = std::move(fields.reads);
      effect.fields.overwrites.push_back(attachment.path);
      return site.add_stage<UnwoundAttachStage>(std::move(attachment), std::move(effect));
    }
  }
  Step::Effect effect{.is_one_to_one = true, .keeps = all_fields_but({attachment.path}), .fields = std::move(fields)};
  site.add_stage<AttachStage>(std::move(attachment), std::move(effect));
}

struct Lookup {
  StagePtr operator()(Run& run, DocumentView outer) const {
    variables.bind(outer, run.context.environment);
    std::vector<ValueView> values;
    if (!local_path.empty()) {
      collect_values_at(outer, PathView(local_path), values);
      if (values.empty()) values.push_back(bson::null);
    }
    return join.open(run, std::move(values));
  }

  std::string local_path;  // Empty if there is none.
  Bindings variables;
  Join join;
};

struct GraphLookup {
  StagePtr operator()(Run& run, DocumentView outer) const;

  ExpressionPtr start;
  std::string from_path;
  std::string depth_path;  // Empty if there is none.
  std::int64_t max_depth;
  Join join;
};

// Breadth first, so each document is found at its least depth. It remembers keys and values, but no documents.
class GraphSearch final : public Stage {
 public:
  GraphSearch(const GraphLookup& graph, Run& run, ValueView start) : graph_(graph), run_(run) {
    if (start.is_array()) {
      for (const ValueView element : start.as_array()) follow(element);
    } else if (!start.is_missing()) {
      follow(start);
    }
  }

  Output next() override {
    for (;;) {
      while (const Output document = level_ ? level_->next() : std::nullopt) {
        if (!remember(visited_, bson::sort_key((*document)["_id"]))) continue;
        std::vector<ValueView> links;
        collect_values_at(*document, PathView(graph_.from_path), links);
        for (const ValueView link : links) follow(link);
        if (graph_.depth_path.empty()) return document;
        return with_value_at(*document, graph_.depth_path, Value(depth_), output_);
      }
      level_.reset();
      if (frontier_.empty() || depth_ == graph_.max_depth) return std::nullopt;
      ++depth_;
      level_ = graph_.join.open(run_, {frontier_.begin(), frontier_.end()});
      frontier_.clear();
    }
  }

 private:
  using Keys = absl::flat_hash_set<std::string>;

  void follow(ValueView link) {
    if (remember(followed_, bson::sort_key(link, run_.context.collator()))) frontier_.push_back(Value::copy_of(link));
  }

  // Returns whether the key is new.
  bool remember(Keys& keys, const std::string& key) {
    run_.context.interrupt().poll();
    if (!keys.insert(key).second) return false;
    memory_used_ += sizeof(Keys::value_type) + key.size();
    if (memory_used_ > run_.context.memory_budget) {
      fail(ErrorCode{40099}, "$graphLookup needs more than {} bytes for one search", run_.context.memory_budget);
    }
    return true;
  }

  const GraphLookup& graph_;
  Run& run_;
  Keys visited_;  // By _id.
  Keys followed_;
  std::size_t memory_used_ = 0;
  std::vector<Value> frontier_;  // What the next level looks for.
  StagePtr level_;
  std::int64_t depth_ = -1;
  bson::Builder output_;
};

StagePtr GraphLookup::operator()(Run& run, DocumentView outer) const {
  return std::make_unique<GraphSearch>(*this, run, start->evaluate(outer, run.context.environment));
}

// Empty if the option is left out.
std::string read_path(Arguments& options, std::string_view name, ErrorCode if_no_string) {
  const ValueView value = options.any(name);
  if (value.is_missing()) return {};
  if (!value.is_string()) fail(if_no_string, "'{}' must be a string, not {}", name, bson::describe(value));
  return value.as_string().empty() ? "" : checked_path(value.as_string());
}

std::optional<std::string_view> read_from(Arguments& options) {
  const ValueView from = options.any("from");
  if (from.is_missing()) return std::nullopt;
  if (!from.is_string()) fail(ErrorCode::FailedToParse, "'from' must name a collection of the same database");
  return from.as_string();
}

std::int64_t read_max_depth(ValueView given) {
  if (given.is_missing()) return INT64_MAX;
  if (!given.is_number()) fail(ErrorCode{40100}, "maxDepth must be a number");
  if (bson::to_double(given) <= -1) fail(ErrorCode{40101}, "maxDepth cannot be negative");
  const std::optional<std::int64_t> depth = bson::exact_integer(given);
  if (!depth) fail(ErrorCode{40102}, "maxDepth must be a whole number");
  return *depth;
}

}  // namespace

namespace stages {

void parse_lookup(const StageSite& site) {
  constexpr ErrorCode malformed = ErrorCode::FailedToParse;
  Arguments options(site.options(malformed), site.name);
  const std::optional<std::string_view> from = read_from(options);
  std::string as = read_path(options, "as", malformed);
  std::string local_path = read_path(options, "localField", malformed);
  std::string foreign_path = read_path(options, "foreignField", malformed);
  const ValueView let = options.any("let");
  const ValueView stages = options.any("pipeline");
  options.finish(malformed);
  if (as.empty()) fail(malformed, "$lookup needs 'as'");
  if (local_path.empty() != foreign_path.empty() || (local_path.empty() && stages.is_missing())) {
    fail(malformed, "$lookup needs both localField and foreignField, or a pipeline");
  }
  if (!let.is_missing() && !let.is_document()) fail(malformed, "the let of $lookup must be a document");
  const DocumentView definitions = let.is_missing() ? DocumentView() : let.as_document();
  if (stages.is_missing() && !let.is_missing()) fail(malformed, "the let of $lookup needs a pipeline");

  Scope& scope = site.scope();
  const StageSite::Variables declared(scope);
  Bindings variables(definitions, scope);
  Draft draft = site.compiler.compile(site.source.database(), from, stages, Compiler::Place::Lookup);
  // $documents takes the place of the collection, so the fields are matched after it.
  if (!draft.steps.empty() && draft.steps[0].as<Step::Source>() != nullptr) {
    draft.view_steps = std::max<std::size_t>(draft.view_steps, 1);
  }
  Join join(draft, std::move(foreign_path), scope);
  std::vector<std::string> reads;
  if (!local_path.empty()) reads.push_back(before_array_position(local_path));
  add_attachment(site,
                 {.open = Lookup{std::move(local_path), std::move(variables), std::move(join)}, .path = std::move(as)},
                 std::move(reads));
}

void parse_graph_lookup(const StageSite& site) {
  constexpr ErrorCode no_string{40103};
  Arguments options(site.options(ErrorCode::FailedToParse), site.name);
  const std::optional<std::string_view> from = read_from(options);
  if (!from) fail(ErrorCode::FailedToParse, "$graphLookup needs 'from'");
  std::string as = read_path(options, "as", no_string);
  std::string from_path = read_path(options, "connectFromField", no_string);
  std::string to_path = read_path(options, "connectToField", no_string);
  std::string depth_path = read_path(options, "depthField", no_string);
  const ValueView start = options.any("startWith");
  const std::int64_t max_depth = read_max_depth(options.any("maxDepth"));
  const ValueView restriction = options.any("restrictSearchWithMatch");
  options.finish(ErrorCode{40104});
  if (!restriction.is_missing() && !restriction.is_document()) {
    fail(ErrorCode{40185}, "restrictSearchWithMatch must be a document");
  }
  if (as.empty() || from_path.empty() || to_path.empty() || start.is_missing()) {
    fail(ErrorCode{40105}, "$graphLookup needs startWith, connectFromField, connectToField and as");
  }

  bson::Builder stages(bson::Type::Array);
  // Here null does not stand for a missing field.
  stages.open_document().open_document("$match").open_document(to_path).add("$exists", true).close().close().close();
  if (!restriction.is_missing()) stages.open_document().add("$match", restriction).close();
  const Draft draft =
      site.compiler.compile(site.source.database(), from, stages.finish_value(), Compiler::Place::Lookup);
  GraphLookup graph{.start = parse_expression(start, site.scope()),
                    .from_path = std::move(from_path),
                    .depth_path = std::move(depth_path),
                    .max_depth = max_depth,
                    .join = Join(draft, std::move(to_path), site.scope())};
  add_attachment(site, {.open = std::move(graph), .path = std::move(as)});
}

}  // namespace stages
}  // namespace sheaf::query
