#include <absl/container/flat_hash_map.h>

#include <algorithm>

#include "engine/base/fail.h"
#include "engine/bson/number.h"
#include "engine/bson/sort_key.h"
#include "query/commands/crud/commands.h"
#include "query/exec/explain/explain.h"
#include "query/lang/common/path.h"
#include "query/plan/lower/query.h"
#include "query/service/operation.h"

// count and distinct: the reads that answer with a summary in place of a cursor.
namespace sheaf::query {
namespace {

// The arguments that the two share, and the search that they describe.
class Summary {
 public:
  // `query` has its skip and its limit already.
  Summary(Operation& operation, Query query) : name_(operation.target()) {
    Arguments& arguments = operation.arguments;
    filter_ = arguments.document_or_empty("query");
    const bson::ValueView hint = arguments.any("hint");
    const bson::DocumentView collation = arguments.document_or_empty("collation");
    arguments.finish();

    cursor_ = operation.new_cursor(name_.full_name());
    QueryContext& context = cursor_->context;
    const CollectionPtr collection = context.catalog.for_read(context.transaction, name_, operation.interrupt);
    context.set_scope(collection.get(), collation);
    query.filter = parse_query_filter(filter_, collection.get(), context.scope);
    query.set_order({}, hint);
    plan_ = lower_query(context, collection, std::move(query));
  }

  const Cursor& cursor() const { return *cursor_; }
  Explanation explanation(Verbosity verbosity) const { return {verbosity, name_.full_name(), filter_}; }

  RunningQuery& start_counting(bool explains) {
    plan_.emplace_back(node::Count{.name = "n"});
    return cursor_->query.emplace(cursor_->context, std::move(plan_),
                                  RunningQuery::Options{.records_statistics = explains});
  }

  // The rows have each distinct value at `path` among them.
  RunningQuery& start_finding_values(std::string_view path, bool explains) {
    Needs needs{.reads_all = true,
                .ignores_order = true,
                .first_per = Needs::FirstPerGroup{.paths = {std::string(path)}, .is_distinct = true}};
    if (!has_array_position(path)) needs.fields = needs.first_per->paths;
    return cursor_->query.emplace(cursor_->context, std::move(plan_),
                                  RunningQuery::Options{std::move(needs), explains});
  }

 private:
  Namespace name_;
  bson::DocumentView filter_;
  std::unique_ptr<Cursor> cursor_;
  Plan plan_;
};

Query read_skip_and_limit(Arguments& arguments) {
  Query query{.skip = static_cast<std::size_t>(arguments.count("skip").value_or(0))};
  const bson::ValueView given = arguments.any("limit");
  if (!given.is_missing() && !given.is_number()) fail(ErrorCode::BadValue, "count's limit is a number");
  const std::optional<std::int64_t> whole = given.is_missing() ? 0 : bson::exact_integer(given);
  if (!whole) fail(ErrorCode::FailedToParse, "count's limit is a whole number");
  const std::int64_t limit = std::max(*whole, -INT64_MAX);  // A negative one counts as positive.
  if (limit != 0) query.limit = static_cast<std::size_t>(std::abs(limit));
  arguments.ignore({"fields"});
  return query;
}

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
    std::vector<std::pair<std::string_view, bson::ValueView>> sorted(values_.begin(), values_.end());
    std::ranges::sort(sorted, {}, [](const auto& entry) { return entry.first; });
    for (const auto& [key, value] : sorted) out.push(value);
  }

 private:
  void add(bson::ValueView value) {
    if (value.is_missing()) return;
    key_.clear();
    bson::append_sort_key(key_, value, collator_);
    const auto [entry, is_new] = values_.try_emplace(key_);
    if (!is_new) return;
    entry->second = bson::Value::copy_of(value);
    // With a tag and a name of up to seven digits.
    reply_bytes_ += value.bytes().size() + 9;
    if (reply_bytes_ > bson::max_document_size) {
      fail(ErrorCode::DistinctResultTooLarge, "the distinct values take more than {} bytes: $group has no such limit",
           bson::max_document_size);
    }
  }

  const bson::Collator* collator_;
  absl::flat_hash_map<std::string, bson::Value> values_;  // By their sort keys.
  std::string key_;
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
  Summary summary(operation, read_skip_and_limit(operation.arguments));
  const Row* counted = summary.start_counting(false).next(1);
  reply.add("n", counted != nullptr ? counted->document["n"] : bson::ValueView(bson::Value(0)));
}

void explain_count(Operation& operation, Verbosity verbosity, bson::Builder& reply) {
  Summary summary(operation, read_skip_and_limit(operation.arguments));
  explain(summary.start_counting(true), summary.explanation(verbosity), reply);
}

void run_distinct(Operation& operation, bson::Builder& reply) {
  const PathView key(read_distinct_key(operation.arguments));
  Summary summary(operation, {});
  DistinctValues values(summary.cursor().context.collator());
  for (RunningQuery& rows = summary.start_finding_values(key.text(), false); const Row* row = rows.next(all_rows);)
    values.add_at(row->document, key);
  values.write(reply.open_array("values"));
  reply.close();
  if (const auto time = summary.cursor().snapshot_time) reply.add("atClusterTime", bson::Value(*time));
}

void explain_distinct(Operation& operation, Verbosity verbosity, bson::Builder& reply) {
  const std::string_view key = read_distinct_key(operation.arguments);
  Summary summary(operation, {});
  explain(summary.start_finding_values(key, true), summary.explanation(verbosity), reply);
}

}  // namespace sheaf::query
