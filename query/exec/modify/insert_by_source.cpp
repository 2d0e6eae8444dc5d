#include "query/exec/modify/insert_by_source.h"

#include <absl/container/flat_hash_map.h>

#include "query/exec/modify/batches.h"
#include "query/exec/modify/record_writer.h"

namespace sheaf::query {
namespace {

constexpr std::size_t least_sorted_measurements = 256;
constexpr std::size_t sorted_chunk_bytes = std::size_t{128} << 10;

// Only an insert in order can tell which measurement is the first to fail.
struct ChunkRefused : Error {
  explicit ChunkRefused(const Error& cause) : Error(cause) {}
};

// The position of the first document of each chunk, and then the end.
std::vector<std::size_t> cut_into_chunks(std::span<const bson::DocumentView> documents) {
  std::vector<std::size_t> starts{0};
  std::size_t bytes = 0;
  for (std::size_t at = 0; at < documents.size(); ++at) {
    bytes += documents[at].bytes().size();
    if (bytes < sorted_chunk_bytes && at + 1 < documents.size()) continue;
    starts.push_back(at + 1);
    bytes = 0;
  }
  return starts;
}

// The measurements of one source keep their order.
std::vector<bson::Document> grouped_by_source(const RecordWriter& writer, const Series& series,
                                              std::span<const bson::DocumentView> documents) {
  std::vector<std::vector<bson::Document>> groups;
  absl::flat_hash_map<std::string_view, std::size_t> positions;
  for (const bson::DocumentView document : documents) {
    bson::Document measurement = writer.prepare(document);
    const auto [group, is_new] = positions.try_emplace(measurement[series.meta_field].bytes(), groups.size());
    if (is_new) groups.emplace_back();
    groups[group->second].push_back(std::move(measurement));
  }
  std::vector<bson::Document> all;
  all.reserve(documents.size());
  for (std::vector<bson::Document>& group : groups) std::ranges::move(group, std::back_inserter(all));
  return all;
}

bool is_series_with_sources(const CollectionPtr& collection) {
  return collection && collection->options.series && collection->options.series->has_sources();
}

}  // namespace

void insert_by_source(const WriteContext& context, const Namespace& name, std::span<const bson::DocumentView> documents,
                      std::size_t& next, const std::function<void(std::size_t)>& inserted) {
  const txn::Session* session = context.retryable;
  const bool is_retry = session != nullptr &&
                        (session->earlier_outcome(0) != nullptr || session->next_with_outcome(0) < documents.size());
  if (documents.size() < least_sorted_measurements || context.open_transaction != nullptr || is_retry) return;
  if (txn::Transaction reader(context.catalog.engine()); !is_series_with_sources(context.catalog.find(reader, name)))
    return;

  const std::vector<std::size_t> starts = cut_into_chunks(documents);
  std::size_t next_chunk = 0;
  CollectionPtr collection;
  BatchedWork work{.has_independent_items = true};
  work.begin = [&](txn::Transaction& transaction) {
    collection = context.catalog.for_write(transaction, name, context.interrupt);
  };
  work.apply = [&](txn::Transaction& transaction, std::size_t chunk) {
    try {
      if (!is_series_with_sources(collection))
        throw Error(ErrorCode::NamespaceNotFound, "the time series has been dropped");
      RecordWriter writer(context, transaction, *collection);
      writer.insert_all(grouped_by_source(writer, *collection->options.series,
                                          documents.subspan(starts[chunk], starts[chunk + 1] - starts[chunk])));
    } catch (const Error& error) {
      throw ChunkRefused(error);
    }
  };
  work.finish = [&](txn::Transaction& transaction, std::size_t first, std::size_t count) {
    if (session != nullptr)
      session->record_outcome(transaction, starts[first], starts[first + count] - starts[first], {});
  };
  work.committed = [&] {
    while (next < starts[next_chunk]) inserted(next++);
  };
  try {
    run_in_batches(context, next_chunk, starts.size() - 1, work);
  } catch (const ChunkRefused&) {  // NOLINT(bugprone-empty-catch): the caller goes on from `next`.
  }
}

}  // namespace sheaf::query
