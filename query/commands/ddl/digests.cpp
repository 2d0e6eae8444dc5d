// The commands that read documents in order, and answer with their size or their MD5 sum.

#include <set>

#include "engine/base/clock.h"
#include "engine/base/fail.h"
#include "engine/base/host.h"
#include "engine/bson/number.h"
#include "query/access/record_store.h"
#include "query/commands/ddl/commands.h"
#include "query/exec/execution.h"
#include "query/plan/lower/query.h"
#include "query/service/md5.h"
#include "query/service/operation.h"

namespace sheaf::query {
namespace {

using bson::Builder;

struct OrderedRead {
  bson::DocumentView filter, sort;
  SearchHints hints;
};

// `visit` returns whether to go on.
void for_each_document(Operation& operation, txn::Transaction& reader, const CollectionPtr& collection,
                       OrderedRead read, const std::function<bool(bson::DocumentView)>& visit) {
  if (collection) collection->require_not_view();
  QueryContext context(operation.instance.catalog, reader, operation.interrupt, operation.query_settings());
  context.set_scope(collection.get(), {});
  Query query{.filter = parse_query_filter(read.filter, collection.get(), context.scope)};
  query.set_order(read.sort, {});
  query.hints = std::move(read.hints);
  RunningQuery rows(context, lower_query(context, collection, std::move(query)));
  for (const Row* row = rows.next(all_rows); row != nullptr && visit(row->document);) row = rows.next(all_rows);
}

// The bound with the least value for each further field of the index.
bson::Document extend_bound(bson::DocumentView bound, const IndexSpec& spec) {
  Builder extended;
  bson::FieldIterator given = bound.begin();
  for (std::size_t at = 0; at < spec.paths.size(); ++at) {
    const bson::ValueView least = spec.kinds[at] == IndexSpec::FieldKind::Descending ? bson::max_key : bson::min_key;
    extended.add(spec.paths[at], given != bound.end() ? given->value : least);
    if (given != bound.end()) ++given;
  }
  return extended.finish();
}

SearchHints hints_for_range(const Collection& collection, bson::DocumentView pattern, bson::DocumentView min,
                            bson::DocumentView max) {
  for (const Index& index : collection.listed_indexes()) {
    const IndexSpec& spec = index.spec();
    const auto has_path = [](bson::Field field, const std::string& path) { return field.name == path; };
    const bool is_whole =
        spec.is_usable() && !spec.is_sparse() && !spec.partial_filter && !spec.is_for_search() && !index.wildcard();
    if (!is_whole ||
        std::mismatch(pattern.begin(), pattern.end(), spec.paths.begin(), spec.paths.end(), has_path).first !=
            pattern.end())
      continue;
    return {.index = bson::Value(spec.name), .min = extend_bound(min, spec), .max = extend_bound(max, spec)};
  }
  fail(ErrorCode::OperationFailed, "no index of {} begins with the fields of keyPattern", collection.name.full_name());
}

std::string hash_collection(Operation& operation, txn::Transaction& reader, const CollectionPtr& collection) {
  Md5 sum;
  for_each_document(operation, reader, collection,
                    {.hints = {.index = bson::Value(collection->indexes[0].spec().name)}},
                    [&](bson::DocumentView document) {
                      sum.add(document.bytes());
                      return true;
                    });
  return sum.finish_as_hex();
}

}  // namespace

void run_data_size(Operation& operation, Builder& reply) {
  const std::int64_t started_ms = steady_ms();
  operation.require_subject();
  if (!operation.subject.is_string())
    fail(ErrorCode::TypeMismatch, "dataSize takes a name of the form database.collection");
  const Namespace name = Namespace::parse(operation.subject.as_string());
  operation.rights.require(Action::Find, name);
  Arguments& arguments = operation.arguments;
  const auto min = arguments.document("min");
  const auto max = arguments.document("max");
  const bson::DocumentView pattern = arguments.document("keyPattern").value_or(min.value_or(bson::DocumentView()));
  const bool is_estimate = arguments.truth("estimate").value_or(false);  // The exact figure is as good.
  const std::int64_t max_bytes = arguments.integer("maxSize").value_or(0);
  const std::int64_t max_count = arguments.integer("maxObjects").value_or(0);
  arguments.finish();
  if (min.has_value() != max.has_value()) fail(ErrorCode::BadValue, "dataSize takes both min and max, or neither");

  const auto reader = operation.reader();
  const CollectionPtr collection = operation.instance.catalog.find(*reader, name);
  const bool has_range = collection && min && !min->empty();
  txn::Tally total;
  const auto is_past_limit = [&] {
    return (max_bytes > 0 && total.bytes > max_bytes) || (max_count > 0 && total.count > max_count);
  };
  if (collection && !collection->is_view() && !has_range && max_bytes <= 0 && max_count <= 0) {
    total = RecordStore(*reader, *collection).size();
  } else {
    for_each_document(operation, *reader, collection,
                      {.hints = has_range ? hints_for_range(*collection, pattern, *min, *max) : SearchHints()},
                      [&](bson::DocumentView document) {
                        total = total + txn::Tally{.count = 1, .bytes = std::ssize(document.bytes())};
                        return !is_past_limit();
                      });
  }
  reply.add("size", total.bytes).add("numObjects", total.count).add("millis", steady_ms() - started_ms);
  if (collection) reply.add("estimate", is_estimate);
  if (is_past_limit()) reply.add("maxReached", true);
}

void run_db_hash(Operation& operation, Builder& reply) {
  const std::int64_t started_ms = steady_ms();
  std::set<std::string_view> wanted;
  if (const bson::ValueView names = operation.arguments.any("collections"); names.is_array()) {
    for (const bson::ValueView name : names.as_array()) {
      if (!name.is_string()) fail(ErrorCode::TypeMismatch, "dbHash: 'collections' holds names");
      wanted.insert(name.as_string());
    }
  }
  operation.arguments.finish();

  const auto reader = operation.reader();
  Md5 total;
  Builder capped(bson::Type::Array);
  Builder uuids;
  reply.add("host", host_name()).open_document("collections");
  for (const Namespace& name : Catalog::list(*reader, operation.database)) {
    const CollectionPtr collection = operation.instance.catalog.find(*reader, name);
    if (collection->is_view() || name.collection() == "system.profile" ||
        (!wanted.empty() && !wanted.contains(name.collection())))
      continue;
    const std::string hash = hash_collection(operation, *reader, collection);
    reply.add(name.collection(), hash);
    total.add(hash);
    if (collection->options.cap) capped.push(name.collection());
    uuids.add(name.collection(), bson::uuid_value(collection->uuid));
  }
  reply.close()
      .add("capped", capped.finish_value())
      .add("uuids", uuids.finish_view())
      .add("md5", total.finish_as_hex());
  reply.add("timeMillis", bson::Value::narrowest(steady_ms() - started_ms));
}

void run_file_md5(Operation& operation, Builder& reply) {
  const Namespace chunks(operation.database,
                         fmt::format("{}.chunks", operation.arguments.string("root").value_or("fs")));
  operation.rights.require(Action::Find, chunks);
  operation.arguments.refuse({"partialOk", "md5state", "startAt"});
  operation.arguments.finish();

  const auto reader = operation.reader();
  const bson::Document filter = Builder().open_document("files_id").add("$eq", operation.subject).close().finish();
  const bson::Document order = Builder().add("n", 1).finish();
  Md5 sum;
  std::int32_t count = 0;
  for_each_document(operation, *reader, operation.instance.catalog.find(*reader, chunks),
                    {.filter = filter, .sort = order}, [&](bson::DocumentView chunk) {
                      if (bson::exact_integer(chunk["n"]) != count)
                        fail(ErrorCode::ChunksOutOfOrder, "the file lacks its chunk {}, or has one twice", count);
                      if (chunk["data"].type() != bson::Type::Binary)
                        fail(ErrorCode::TypeMismatch, "the data of chunk {} is not binary", count);
                      sum.add(chunk["data"].as_binary().bytes);
                      ++count;
                      return true;
                    });
  reply.add("numChunks", count).add("md5", sum.finish_as_hex());
}

}  // namespace sheaf::query
