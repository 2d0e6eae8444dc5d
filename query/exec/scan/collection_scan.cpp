// The operators that read a collection's records without an index.
#include "engine/base/fail.h"
#include "query/access/record_store.h"
#include "query/exec/group/count_row.h"
#include "query/exec/operators.h"

namespace sheaf::query {
namespace {

class NoRowsOperator final : public Operator {
 public:
  NoRowsOperator(const node::NoRows& /*node*/, OperatorSite& site) : Operator(site) {}

  bool is_exhausted() override { return true; }

 private:
  bool fill(RowBatch& /*batch*/) override { return false; }
};

class CollectionScanOperator final : public Operator {
 public:
  CollectionScanOperator(const node::CollectionScan& scan, OperatorSite& site)
      : Operator(site), scan_(scan), records_(context().transaction, *scan.collection) {}

 private:
  bool fill(RowBatch& batch) override {
    for (std::size_t steps = context().settings.batch_rows; steps > 0 && !batch.is_full(); --steps) {
      context().interrupt().poll();
      if (!(scan_.reads_by_id && last_id_ < RecordStore::last_tracked_record ? step_by_id(batch) : step(batch)))
        return false;
    }
    return true;
  }

  bool step_by_id(RowBatch& batch) {
    if (last_id_ >= records_.last_id()) return false;
    const SharedBytes document = records_.fetch(++last_id_);
    if (document && passes(bson::DocumentView(document->data()))) batch.add(document, {last_id_});
    return true;
  }

  // A scan by id goes on here, since a transaction may add any number of documents between two batches.
  bool step(RowBatch& batch) {
    if (!walk_) walk_.emplace(records_.walk(scan_.direction, last_id_ + 1));
    if (!walk_->next()) return false;
    const bson::DocumentView document = walk_->document();
    if (!passes(document)) return true;
    const SharedBytes* owner = walk_->owner();
    owner != nullptr ? batch.add(walk_->bytes(), *owner, {walk_->id()}) : batch.add(document, {walk_->id()});
    return true;
  }

  bool passes(bson::DocumentView document) {
    ++context().examined.scanned;
    return matches_all(scan_.filter, document, environment());
  }

  const node::CollectionScan& scan_;
  RecordStore records_;
  RecordId last_id_ = 0;  // The last that was read by its id.
  std::optional<RecordStore::Walk> walk_;
};

// Inserts into a capped collection commit in the order of their record ids, so nothing can appear behind the position.
class TailScanOperator final : public Operator {
 public:
  TailScanOperator(const node::TailScan& scan, OperatorSite& site) : Operator(site), scan_(scan) {}

 private:
  bool fill(RowBatch& batch) override {
    if (!walk_) resume();
    while (!batch.is_full()) {
      context().interrupt().poll();
      if (!walk_->next()) {
        // Rows that are on their way go first: resuming may find the position lost.
        if (!batch.rows().empty()) return true;
        walk_.reset();
        context().transaction.restart();
        return false;
      }
      last_id_ = walk_->id();
      if (matches_all(scan_.filter, walk_->document(), environment())) batch.add(walk_->document(), {last_id_});
    }
    return true;
  }

  void resume() {
    walk_.emplace(RecordStore(context().transaction, *scan_.collection).walk(storage::Direction::Forward, last_id_));
    if (last_id_ != 0 && (!walk_->next() || walk_->id() != last_id_)) {
      fail(ErrorCode::CappedPositionLost, "the document that the cursor had reached has left the capped collection");
    }
  }

  const node::TailScan& scan_;
  std::optional<RecordStore::Walk> walk_;
  RecordId last_id_ = 0;
};

class RandomScanOperator final : public Operator {
 public:
  RandomScanOperator(const node::RandomScan& scan, OperatorSite& site)
      : Operator(site), count_(scan.count), records_(context().transaction, *scan.collection) {}

 private:
  bool fill(RowBatch& batch) override {
    if (count_ > 0) drawn_ = records_.sample(std::exchange(count_, 0), context().interrupt());
    for (; !drawn_.empty() && !batch.is_full(); drawn_.pop_back()) {
      ++context().examined.fetched;
      // Between two batches, a transaction may delete what was drawn.
      if (const SharedBytes document = records_.fetch_untracked(drawn_.back())) batch.add(document, {drawn_.back()});
    }
    return !drawn_.empty();
  }

  std::size_t count_;  // 0 once they are drawn.
  RecordStore records_;
  std::vector<RecordId> drawn_;
};

class TallyCountOperator final : public Operator {
 public:
  TallyCountOperator(const node::TallyCount& count, OperatorSite& site) : Operator(site), count_(count) {}

 private:
  bool fill(RowBatch& batch) override {
    if (std::exchange(has_counted_, true)) return false;
    const auto end =
        std::min<std::size_t>(RecordStore(context().transaction, *count_.collection).size().count, count_.end);
    add_count(count_.count, end - std::min(end, count_.skip), batch);
    return false;
  }

  const node::TallyCount& count_;
  bool has_counted_ = false;
};

}  // namespace

OperatorPtr open_operator(const node::NoRows& node, OperatorSite& site) {
  return std::make_unique<NoRowsOperator>(node, site);
}

OperatorPtr open_operator(const node::CollectionScan& node, OperatorSite& site) {
  return std::make_unique<CollectionScanOperator>(node, site);
}

OperatorPtr open_operator(const node::TailScan& node, OperatorSite& site) {
  return std::make_unique<TailScanOperator>(node, site);
}

OperatorPtr open_operator(const node::RandomScan& node, OperatorSite& site) {
  return std::make_unique<RandomScanOperator>(node, site);
}

OperatorPtr open_operator(const node::TallyCount& node, OperatorSite& site) {
  return std::make_unique<TallyCountOperator>(node, site);
}

}  // namespace sheaf::query
