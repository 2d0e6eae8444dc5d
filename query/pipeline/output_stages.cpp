#include <algorithm>
#include <set>

#include "engine/base/fail.h"
#include "engine/bson/json.h"
#include "query/exec/basic_stages.h"
#include "query/exec/modify/batches.h"
#include "query/exec/modify/record_writer.h"
#include "query/lang/common/document_paths.h"
#include "query/lang/update/update.h"
#include "query/pipeline/bindings.h"
#include "query/pipeline/stages.h"

// $out and $merge. They write in transactions of their own, which the pipeline's snapshot does not see.
namespace sheaf::query {
namespace {

using bson::Document;
using bson::DocumentView;
using bson::Value;
using bson::ValueView;

constexpr std::size_t batch_bytes = std::size_t{1} << 20;

// Writes all of `input`, a bounded batch at a time. `begin` and `write` are as in BatchedWork.
void write_all(const WriteContext& context, Stage& input, const std::function<void(txn::Transaction&)>& begin,
               const std::function<void(txn::Transaction&, const Document&)>& write) {
  std::vector<Document> batch;
  const BatchedWork work{.begin = begin, .apply = [&](txn::Transaction& transaction, std::size_t item) {
                           write(transaction, batch[item]);
                         }};
  for (bool more = true; more; batch.clear()) {
    for (std::size_t bytes = 0; more && bytes < batch_bytes;) {
      const std::optional<DocumentView> document = input.next();
      more = document.has_value();
      if (more) bytes += batch.emplace_back(Document::copy_of(*document)).bytes().size();
    }
    std::size_t next = 0;
    run_in_batches(context, next, batch.size(), work);
  }
}

// The next contents of a collection, under ids that no definition names until commit(). If that is never reached, the
// destructor erases them, or after a crash the next opening of the store.
class Replacement {
 public:
  Replacement(const WriteContext& write, const Namespace& name)
      : write_(write),
        catalog_(write.catalog),
        stand_in_(name.database(), fmt::format("tmp.agg_out.{}", catalog_.engine().allocate_id())) {
    write_.logged_as = &stand_in_;
    write.run([&](txn::Transaction& transaction) {
      original_ = catalog_.for_write(transaction, name, write.interrupt);
      if (original_ && original_->options.cap) fail(ErrorCode{17152}, "$out cannot replace a capped collection");
      next_ = catalog_.define(transaction, name, original_ ? original_->options : CollectionOptions());
      for (std::size_t at = 1; original_ && at < original_->indexes.size(); ++at) {
        next_->indexes.push_back(catalog_.define_index(transaction, original_->indexes[at].spec()));
      }
      for (const std::uint64_t id : ids()) Catalog::mark_unfinished(transaction, id);
    });
  }
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;

  ~Replacement() {
    if (!next_) return;
    try {
      txn::Transaction cleaner(catalog_.engine());
      for (const std::uint64_t id : ids()) {
        catalog_.erase_data(cleaner, id);
        Catalog::clear_unfinished(cleaner, id);
      }
      log_drop(cleaner, stand_in_);
      cleaner.commit();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the marks remain, so the next opening erases the data.
    }
  }

  void fill(Stage& input) {
    write_all(
        write_, input,
        [&](txn::Transaction& transaction) { transaction.lock_shared(stand_in_.full_name(), write_.interrupt); },
        [&](txn::Transaction& transaction, const Document& document) {
          RecordWriter(write_, transaction, *next_).insert(prepare_for_insert(document, write_));
        });
  }

  void commit() {
    write_.run_exclusively({next_->name}, [&](txn::Transaction& transaction) {
      const CollectionPtr current = catalog_.find(transaction, next_->name);
      if (current) {
        current->require_not_view();
        if (shape_of(*current) != shape_of(*next_)) {
          fail(ErrorCode{125}, "the options or indexes of {} changed during $out", next_->name.full_name());
        }
        catalog_.drop(transaction, *current);
      }
      catalog_.store(transaction, *next_);
      log_rename(transaction, stand_in_, next_->name);
      for (const std::uint64_t id : ids()) Catalog::clear_unfinished(transaction, id);
    });
    next_.reset();
  }

 private:
  static std::string shape_of(const Collection& collection) {
    std::string shape(collection.options.to_bson().bytes());
    for (const Index& index : collection.indexes) shape += index.spec().to_bson().bytes();
    return shape;
  }

  std::vector<std::uint64_t> ids() const {
    std::vector<std::uint64_t> ids{next_->id};
    for (const Index& index : next_->indexes) ids.push_back(index.id());
    return ids;
  }

  WriteContext write_;
  Catalog& catalog_;
  const Namespace stand_in_;  // As in MongoDB, change streams see a collection that is filled and then renamed.
  CollectionPtr original_;
  std::optional<Collection> next_;  // Nothing once it is committed.
};

struct Merge {
  enum class WhenMatched { Replace, KeepExisting, Merge, Fail, Pipeline };
  enum class WhenNotMatched { Insert, Discard, Fail };

  // A document that has no _id gets one, if it is to be matched by that.
  void merge(const Document& incoming, const CollectionPtr& collection, const WriteContext& write,
             txn::Transaction& transaction, Environment& environment) const;
  Filter filter_for(DocumentView document) const;
  // The result may borrow from `specification`.
  std::shared_ptr<const Update> update_for(const Document& incoming, Value& specification,
                                           Environment& environment) const;

  Namespace target;
  std::set<std::string> on;
  WhenMatched when_matched = WhenMatched::Merge;
  WhenNotMatched when_not_matched = WhenNotMatched::Insert;

  Value pipeline;  // It outlives `update`, which may borrow from it.
  std::shared_ptr<const Update> update;
  Bindings variables;
  bson::CollatorPtr collator;
};

Filter Merge::filter_for(DocumentView document) const {
  Filter filter;
  for (const std::string& path : on) {
    const ValueView value = value_at(document, PathView(path));
    if (value.is_nullish() || value.is_array()) {
      fail(ErrorCode{value.is_array() ? 51185 : 51132},
           "$merge matches on '{}', which cannot be missing, null or an array", path);
    }
    const Filter equal({.kind = Predicate::Kind::Equal, .path = path, .operand = Value::copy_of(value)});
    filter = all_of({&filter, &equal});
  }
  return filter;
}

std::shared_ptr<const Update> Merge::update_for(const Document& incoming, Value& specification,
                                                Environment& environment) const {
  if (when_matched == WhenMatched::Pipeline) {
    variables.bind(incoming, environment);
    return update;
  }
  const std::string_view modifier = when_matched == WhenMatched::Merge ? "$set" : "$setOnInsert";
  const bool is_whole = when_matched == WhenMatched::Replace || when_matched == WhenMatched::Fail;
  specification = is_whole ? Value(incoming) : bson::Builder().add(modifier, incoming).finish_value();
  Scope scope{.collator = collator};
  return Update::parse(specification, {}, scope);
}

void Merge::merge(const Document& incoming, const CollectionPtr& collection, const WriteContext& write,
                  txn::Transaction& transaction, Environment& environment) const {
  const Document document =
      on.contains("_id") && !incoming.contains("_id") ? prepare_for_insert(incoming, write) : incoming;
  Context search(write.catalog, transaction, write.interrupt);
  search.scope.collator = collator;
  search.environment.collator = collator.get();
  Matches matches(search, collection, {.filter = filter_for(document), .limit = 1});
  Value specification;
  const std::shared_ptr<const Update> change = update_for(document, specification, environment);
  // The unique index is what reports a match that is not wanted.
  const std::optional<Record> match = when_matched == WhenMatched::Fail ? std::nullopt : matches.next();
  if (match) {
    if (const std::optional<Document> after = change->apply(match->document, {}, environment)) {
      RecordWriter(write, transaction, *collection).replace(match->id, match->document, *after, *change);
    }
  } else if (when_not_matched == WhenNotMatched::Insert) {
    // An upsert orders new fields by name.
    const bool is_as_given = when_matched == WhenMatched::Pipeline || when_matched == WhenMatched::Fail;
    const Document inserted = is_as_given ? document : change->make_upsert(matches.query().filter, environment);
    RecordWriter(write, transaction, *collection).insert(prepare_for_insert(inserted, write));
  } else if (when_not_matched == WhenNotMatched::Fail) {
    fail(ErrorCode::MergeStageNoMatchingDocument, "$merge found no match in {}", target.full_name());
  }
}

void run_merge(const Merge& merge, const WriteContext& write, Stage& input, Environment& environment) {
  CollectionPtr collection;
  write_all(
      write, input,
      [&](txn::Transaction& transaction) {
        collection = write.catalog.for_write(transaction, merge.target, write.interrupt);
        if (!collection && merge.when_not_matched == Merge::WhenNotMatched::Insert) {
          collection = write.catalog.create(transaction, merge.target);
        }
      },
      [&](txn::Transaction& transaction, const Document& document) {
        merge.merge(document, collection, write, transaction, environment);
      });
}

// Adds a step that writes all its input when it is first read, and returns nothing.
void add_writer(const StageSite& site, std::function<void(const WriteContext&, Stage& input, Environment&)> write) {
  site.add(
      Step::Transform([write = std::move(write), bypass = site.compiler.bypass_validation](Run& run, StagePtr input) {
        return make_deferred_stage([&write, bypass, &context = run.context, input = std::move(input)] {
          write({.catalog = context.catalog,
                 .interrupt = context.interrupt(),
                 .memory_budget = context.memory_budget,
                 .bypass_validation = bypass},
                *input, context.environment);
          return make_documents_stage({});
        });
      }));
}

Namespace checked_target(std::string_view database, std::string_view collection, int if_system, int if_internal) {
  Namespace target(database, collection);
  if (collection.starts_with("system.")) {
    fail(ErrorCode{if_system}, "a pipeline cannot write to {}", target.full_name());
  }
  if (database == "admin" || database == "config" || database == "local") {
    fail(ErrorCode{if_internal}, "a pipeline cannot write to the database {}", database);
  }
  return target;
}

Namespace parse_merge_target(ValueView into, std::string_view database) {
  if (into.is_string() && into.as_string().empty()) fail(ErrorCode{5786800}, "$merge needs a collection");
  if (into.is_string()) return checked_target(database, into.as_string(), 31319, 31320);
  if (!into.is_document()) fail(ErrorCode{51178}, "the target of $merge is a name, or a document with db and coll");
  Arguments options(into.as_document(), "into");
  const std::string_view given_database = options.string("db").value_or("");
  const std::string_view collection = options.string("coll").value_or("");
  options.finish();
  if (collection.empty()) fail(ErrorCode{5786801}, "$merge needs a collection");
  return checked_target(given_database.empty() ? database : given_database, collection, 31319, 31320);
}

std::set<std::string> parse_on(ValueView given) {
  if (given.is_missing()) return {"_id"};
  if (given.is_string()) return {checked_path(given.as_string())};
  if (!given.is_array()) fail(ErrorCode{51186}, "'on' is a field or an array of fields");
  if (given.as_array().empty()) fail(ErrorCode{51187}, "'on' needs at least one field");
  std::set<std::string> paths;
  for (const ValueView path : given.as_array()) {
    if (!path.is_string()) fail(ErrorCode{51134}, "'on' holds the names of fields, not {}", bson::describe(path));
    if (!paths.insert(checked_path(path.as_string())).second) fail(ErrorCode{31465}, "'on' repeats a field");
  }
  return paths;
}

template <class Choice>
Choice parse_choice(std::string_view given, std::initializer_list<std::string_view> names) {
  const auto found = std::ranges::find(names, given);
  if (found == names.end()) fail(ErrorCode::BadValue, "$merge has no action '{}'", given);
  return static_cast<Choice>(found - names.begin());
}

void parse_merge_pipeline(ValueView stages, std::optional<DocumentView> let, Scope& scope, Merge& merge) {
  bson::Builder definitions;
  definitions.add_fields(let.value_or(DocumentView()));
  const Value whole_document("$$ROOT");
  if (!let || !let->contains("new")) {
    definitions.add("new", whole_document);
  } else if (!(*let)["new"].is_identical_to(whole_document)) {
    fail(ErrorCode{51273}, "the variable 'new' of $merge can only be $$ROOT");
  }
  const StageSite::Variables declared(scope);
  merge.variables = Bindings(definitions.finish_view(), scope);
  merge.when_matched = Merge::WhenMatched::Pipeline;
  merge.pipeline = Value::copy_of(stages);
  merge.update = Update::parse(merge.pipeline, {}, scope);
}

void parse_merge_actions(Arguments& options, Scope& scope, Merge& merge) {
  using Matched = Merge::WhenMatched;
  const ValueView when_matched = options.any("whenMatched");
  const std::optional<DocumentView> let = options.document("let");
  if (when_matched.is_array()) {
    parse_merge_pipeline(when_matched, let, scope, merge);
  } else if (when_matched.is_string()) {
    merge.when_matched = parse_choice<Matched>(when_matched.as_string(), {"replace", "keepExisting", "merge", "fail"});
  } else if (!when_matched.is_missing()) {
    fail(ErrorCode{51191}, "whenMatched is a string or a pipeline");
  }
  merge.when_not_matched = parse_choice<Merge::WhenNotMatched>(options.string("whenNotMatched").value_or("insert"),
                                                               {"insert", "discard", "fail"});
  if ((merge.when_matched == Matched::KeepExisting || merge.when_matched == Matched::Fail) &&
      merge.when_not_matched != Merge::WhenNotMatched::Insert) {
    fail(ErrorCode{51181}, "if whenMatched is keepExisting or fail, whenNotMatched must be insert");
  }
  if (let && !when_matched.is_array()) fail(ErrorCode{51199}, "the let of $merge needs a pipeline in whenMatched");
}

// A document must have at most one match.
void require_unique_index(const Merge& merge, const Collection* target) {
  const auto is_on_the_fields = [&](const Index& index) {
    const IndexSpec& spec = index.spec();
    return spec.is_unique() && !spec.partial_filter && std::set(spec.paths.begin(), spec.paths.end()) == merge.on &&
           bson::Collator::same(spec.collator.get(), merge.collator.get());
  };
  if (merge.on == std::set<std::string>{"_id"}) return;
  if (target != nullptr && std::ranges::any_of(target->indexes, is_on_the_fields)) return;
  fail(ErrorCode{51183}, "$merge needs a unique index on exactly the fields of 'on', with the pipeline's collation");
}

}  // namespace

namespace stages {

void parse_out(const StageSite& site) {
  std::string_view database = site.source.database();
  std::string_view collection;
  if (site.argument.is_string()) {
    collection = site.argument.as_string();
  } else {
    Arguments options(site.options(ErrorCode{16990}), site.name);
    database = options.required("db", &Arguments::string);
    collection = options.required("coll", &Arguments::string);
    options.refuse({"timeseries"});
    options.finish();
  }
  const Namespace target = checked_target(database, collection, 17385, 31321);
  site.compiler.rights.require_to_write(target.database(), site.compiler.bypass_validation);
  add_writer(site, [target](const WriteContext& write, Stage& input, Environment&) {
    Replacement replacement(write, target);
    replacement.fill(input);
    replacement.commit();
  });
}

void parse_merge(const StageSite& site) {
  const bool is_name = site.argument.is_string();
  Arguments options(is_name ? DocumentView() : site.options(ErrorCode::TypeMismatch), site.name);
  Merge merge{.target = parse_merge_target(is_name ? site.argument : options.required("into"), site.source.database()),
              .on = parse_on(options.any("on")),
              .collator = site.scope().collator};
  parse_merge_actions(options, site.scope(), merge);
  options.finish();
  site.compiler.rights.require_to_write(merge.target.database(), site.compiler.bypass_validation);
  Context& context = site.compiler.context;
  const CollectionPtr target = context.catalog.find(context.transaction, merge.target);
  if (target) target->require_not_view();
  require_unique_index(merge, target.get());
  add_writer(site, [merge = std::make_shared<const Merge>(std::move(merge))](const WriteContext& write, Stage& input,
                                                                             Environment& environment) {
    run_merge(*merge, write, input, environment);
  });
}

}  // namespace stages
}  // namespace sheaf::query
