// The sources whose rows are not stored: they come from a list, an expression or the catalog.
#include "engine/base/fail.h"
#include "engine/base/host.h"
#include "engine/bson/builder.h"
#include "engine/bson/json.h"
#include "query/access/record_store.h"
#include "query/access/statistics.h"
#include "query/catalog/system_collections.h"
#include "query/exec/operators.h"

namespace sheaf::query {
namespace {

class ValuesOperator final : public Operator {
 public:
  ValuesOperator(const node::Values& values, OperatorSite& site) : Operator(site), left_(*values.documents) {}

  bool is_exhausted() override { return left_.empty(); }

 private:
  bool fill(RowBatch& batch) override {
    for (; !left_.empty() && !batch.is_full(); left_ = left_.subspan(1)) batch.add_view({left_.front()});
    return !left_.empty();
  }

  std::span<const bson::Document> left_;
};

class DocumentsOperator final : public Operator {
 public:
  DocumentsOperator(const node::Documents& documents, OperatorSite& site) : Operator(site), documents_(documents) {}

 private:
  bool fill(RowBatch& batch) override {
    if (list_.is_missing()) evaluate();
    for (; next_ != bson::ArrayView::Iterator() && !batch.is_full(); ++next_) batch.add_view({(*next_).as_document()});
    return next_ != bson::ArrayView::Iterator();
  }

  void evaluate() {
    list_ = documents_.list->evaluate({}, environment()).owned();
    if (!list_.is_array())
      fail(ErrorCode::DocumentsArgumentNotArray, "$documents needs an array, not {}", bson::describe(list_));
    for (const bson::ValueView element : list_.as_array()) {
      context().interrupt().poll();
      if (!element.is_document())
        fail(ErrorCode::NewRootNotDocument, "$documents holds {}, not a document", bson::describe(element));
    }
    next_ = list_.as_array().begin();
  }

  const node::Documents& documents_;
  bson::Value list_;
  bson::ArrayView::Iterator next_;
};

class CollectionStatisticsOperator final : public Operator {
 public:
  CollectionStatisticsOperator(const node::CollectionStatistics& request, OperatorSite& site)
      : Operator(site), request_(request) {}

 private:
  bool fill(RowBatch& batch) override {
    if (std::exchange(has_answered_, true)) return false;
    const auto& [name, collection, scale, counts, histograms, counts_scans] = request_;
    bson::Builder out;
    out.add("ns", name).add("host", host_name()).add("localTime", environment().current_time());
    // system.views is listed, so tools ask for its size. Nothing is stored under that name.
    const bool is_only_listed = name.substr(name.find('.') + 1) == views_collection;
    if (((scale && !is_only_listed) || counts || counts_scans) && !collection)
      fail(ErrorCode::NamespaceNotFound, "there is no collection {}", name);
    if (histograms) {
      add_latencies(collection.get(), *histograms, out.open_document("latencyStats"));
      out.close();
    }
    if (scale) {
      add_storage_statistics(context().transaction, collection.get(), *scale, out.open_document("storageStats"));
      out.close();
    }
    if (counts) out.add("count", bson::Value::narrowest(RecordStore(context().transaction, *collection).size().count));
    if (counts_scans) {
      add_scan_counts(*collection, out.open_document("queryExecStats"));
      out.close();
    }
    batch.add(out.finish_view());
    return false;
  }

  const node::CollectionStatistics& request_;
  bool has_answered_ = false;
};

}  // namespace

OperatorPtr open_operator(const node::Values& node, OperatorSite& site) {
  return std::make_unique<ValuesOperator>(node, site);
}

OperatorPtr open_operator(const node::Documents& node, OperatorSite& site) {
  return std::make_unique<DocumentsOperator>(node, site);
}

OperatorPtr open_operator(const node::CollectionStatistics& node, OperatorSite& site) {
  return std::make_unique<CollectionStatisticsOperator>(node, site);
}

}  // namespace sheaf::query
