#include "query/exec/modify/insert.h"

#include "engine/base/fail.h"
#include "query/access/series/unpack_bucket.h"
#include "query/exec/modify/batches.h"
#include "query/exec/modify/definitions.h"
#include "query/exec/modify/insert_by_source.h"
#include "query/exec/modify/record_writer.h"

namespace sheaf::query {

void insert_documents(const WriteContext& context, const Namespace& name, std::span<const bson::DocumentView> documents,
                      std::size_t& next, const std::function<void(std::size_t)>& inserted) {
  if (next == 0) insert_by_source(context, name, documents, next, inserted);
  const std::optional<Namespace> series_name = name.series_of_buckets();
  CollectionPtr collection;
  std::optional<RecordWriter> writer;
  BatchedWork work{.has_independent_items = true};
  work.begin = [&](txn::Transaction& transaction) {
    collection = context.catalog.for_write(transaction, series_name ? *series_name : name, context.interrupt);
    if (series_name && (!collection || !collection->options.series)) {
      fail(ErrorCode::IllegalOperation, "{} takes buckets only once {} has been created as a time series",
           name.full_name(), series_name->full_name());
    }
    if (!collection) collection = create_collection(context.catalog, transaction, name);
    writer.emplace(context, transaction, *collection);
  };
  work.apply = [&](txn::Transaction& /*transaction*/, std::size_t item) {
    if (item + 2 < documents.size()) prefetch(documents[item + 2].bytes());
    if (series_name)
      return writer->insert_all(unpack_bucket(*collection->options.series, documents[item], context.interrupt));
    writer->insert(writer->prepare(documents[item]));
  };
  if (context.retryable != nullptr) {
    work.finish = [&](txn::Transaction& transaction, std::size_t first, std::size_t count) {
      context.retryable->record_outcome(transaction, first, count, {});
    };
  }

  std::size_t reported = next;
  work.committed = [&] {
    while (reported < next) inserted(reported++);
  };

  // The first attempt at a retryable write may have inserted any of them already.
  const txn::Session* session = context.retryable;
  while (next < documents.size()) {
    if (session != nullptr && session->earlier_outcome(next) != nullptr) {
      ++next;
      work.committed();
    } else {
      const std::size_t end = session != nullptr ? session->next_with_outcome(next) : SIZE_MAX;
      run_in_batches(context, next, std::min(end, documents.size()), work);
    }
  }
}

}  // namespace sheaf::query
