#include <map>

#include "engine/base/fail.h"
#include "engine/bson/sort_key.h"
#include "query/commands/crud/explain.h"
#include "query/lang/common/path.h"
#include "query/pipeline/views.h"
#include "query/service/operation.h"

// count and distinct: the reads that answer with a summary in place of a cursor.
namespace sheaf::query {
namespace {

// The arguments that the two share, and the search that they describe.
class Search {
 public:
  Search(Operation& operation, std::optional<std::size_t> limit) : name_(operation.target()) {
    Arguments& arguments = operation.arguments;
    filter_ = arguments.document_or_empty("query");
    const bson::ValueView hint = arguments.any("hint");
    const bson::DocumentView collation = arguments.document_or_empty("collation");
    arguments.finish();

    cursor_ = operation.new_cursor(name_.full_name());
    Context& context = cursor_->context;
    const CollectionPtr collection = context.catalog.for_read(context.transaction, name_, operation.interrupt);
    context.set_scope(collection.get(), collation);
    Query query{.filter = Filter::parse(filter_, context.scope), .limit = limit};
    query.set_order({}, hint);
    if (collection && collection->is_view()) {
      view_ = open_view(context, *collection, std::move(query), filter_);
    } else {
      matches_.emplace(context, collection, std::move(query));
    }
  }

  const Cursor& cursor() const { return *cursor_; }
  std::size_t count() { return view_ ? drain(*view_) : matches_->count(); }

  std::optional<bson::DocumentView> next() {
    if (view_) return view_->next();
    const std::optional<Record> record = matches_->next();
    return record ? std::optional(record->document) : std::nullopt;
  }

  Explanation explanation() const {
    return {.collection_name = name_.full_name(), .filter = filter_, .matches = view_ ? &view_->search() : &*matches_};
  }

 private:
  Namespace name_;
  bson::DocumentView filter_;
  std::unique_ptr<Cursor> cursor_;
  std::optional<Matches> matches_;  // Exactly one of these two is set.
  std::unique_ptr<Execution> view_;
};

struct CountWindow {
  explicit CountWindow(Arguments& arguments) : skip(arguments.count("skip").value_or(0)) {
    // A negative limit counts as positive.
    const std::int64_t limit = std::max(arguments.integer("limit").value_or(0), -INT64_MAX);
    if (limit != 0) end = skip + static_cast<std::size_t>(std::abs(limit));
    arguments.ignore({"fields"});
  }

  std::size_t skip;
  std::optional<std::size_t> end;
};

// The distinct values at a path, in order. Of equal values it keeps the first.
class DistinctValues {
 public:
  explicit DistinctValues(const bson::Collator* collator) : collator_(collator) {}

  void add_at(bson::DocumentView document, PathView path) {
    const bson::ValueView value = document[path.head()];
    if (path.is_last()) {
      if (!value.is_array()) return add(value);
      for (const bson::ValueView element : value.as_array()) add(element);
    } else if (value.is_document() || (value.is_array() && array_position(path.tail().head()))) {
      add_at(value.as_document(), path.tail());
    } else if (value.is_array()) {
      for (const bson::ValueView element : value.as_array()) {
        if (element.is_container()) add_at(element.as_document(), path.tail());
      }
    }
  }

  void write(bson::Builder& out) const {
    for (const auto& [key, value] : values_) out.push(value);
  }

 private:
  void add(bson::ValueView value) {
    if (value.is_missing()) return;
    const auto [entry, is_new] = values_.try_emplace(bson::sort_key(value, collator_));
    if (!is_new) return;
    entry->second = bson::Value::copy_of(value);
    // With a tag and a name of up to seven digits.
    reply_bytes_ += value.bytes().size() + 9;
    if (reply_bytes_ > bson::max_document_size) {
      fail(ErrorCode{17217}, "the distinct values take more than {} bytes: $group has no such limit",
           bson::max_document_size);
    }
  }

  const bson::Collator* collator_;
  std::map<std::string, bson::Value> values_;
  std::size_t reply_bytes_ = 0;
};

std::string_view read_distinct_key(Arguments& arguments) {
  const std::string_view key = arguments.required("key", &Arguments::string);
  check_field_path(key);
  return key;
}

}  // namespace

void run_count(Operation& operation, bson::Builder& reply) {
  if (operation.read_concern.level == ReadConcern::Level::Snapshot) {
    fail(ErrorCode::InvalidOptions, "count does not take the level snapshot: countDocuments does");
  }
  const CountWindow window(operation.arguments);
  const std::size_t found = Search(operation, window.end).count();
  reply.add("n", bson::Value::narrowest(static_cast<std::int64_t>(found - std::min(found, window.skip))));
}

void explain_count(Operation& operation, Verbosity verbosity, bson::Builder& reply) {
  Search search(operation, CountWindow(operation.arguments).end);
  Explanation explanation = search.explanation();
  explanation.stages = {{.name = "COUNT"}};
  explanation.only_counts = true;
  explanation.execute = [&] {
    search.count();
    return 0;
  };
  add_explanation(explanation, search.cursor().context, verbosity, reply);
}

void run_distinct(Operation& operation, bson::Builder& reply) {
  const PathView key(read_distinct_key(operation.arguments));
  Search search(operation, std::nullopt);
  DistinctValues values(search.cursor().context.collator());
  while (const auto document = search.next()) values.add_at(*document, key);
  values.write(reply.open_array("values"));
  reply.close();
  if (const auto time = search.cursor().snapshot_time) reply.add("atClusterTime", bson::Value(*time));
}

void explain_distinct(Operation& operation, Verbosity verbosity, bson::Builder& reply) {
  read_distinct_key(operation.arguments);
  Search search(operation, std::nullopt);
  Explanation explanation = search.explanation();
  explanation.execute = [&] { return drain(search); };
  add_explanation(explanation, search.cursor().context, verbosity, reply);
}

}  // namespace sheaf::query
