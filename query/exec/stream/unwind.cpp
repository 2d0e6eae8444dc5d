// The operator of $unwind.

#include "query/exec/operators.h"
#include "query/exec/stream/spliced_document.h"
#include "query/exec/stream/unwound_row.h"

namespace sheaf::query {
namespace {

// If a document has more bytes than this beside its array, its outputs take turns in one buffer, a batch each.
constexpr std::size_t most_bytes_copied = 1024;

class UnwindOperator final : public Operator {
 public:
  UnwindOperator(const node::Unwind& unwind, OperatorSite& site)
      : Operator(site),
        unwind_(unwind),
        path_(unwind.path),
        can_splice_(unwind.position_path.empty() || !paths_overlap(unwind.path, unwind.position_path)),
        output_(unwind) {}

  ~UnwindOperator() override { stop_splicing(); }

 private:
  bool fill(RowBatch& batch) override {
    while (!batch.is_full()) {
      context().interrupt().poll();
      if (element_ == bson::ArrayView::Iterator()) {
        if (!start_row(batch)) return false;
        continue;
      }
      const bson::ValueView element = *element_;
      ++element_;
      if (is_splicing_) {
        batch.add_view({splice(element), meta_});
        break;
      }
      batch.add(output_.with_element(document_, element, position_++), meta_);
    }
    return true;
  }

  // Takes the next input, and adds its output if it has no elements. Returns false at the end.
  bool start_row(RowBatch& batch) {
    stop_splicing();
    const Row* row = input().next(wanted_singly(batch));
    if (row == nullptr) return false;
    document_ = row->document;
    meta_.metadata = row->meta.metadata;
    const bson::ValueView value = value_at(document_, path_);
    if (!value.is_array()) {
      if (!value.is_nullish() || unwind_.preserves_empty) batch.add(output_.with_position(document_, {}), meta_);
    } else if (value.as_array().empty()) {
      if (unwind_.preserves_empty) batch.add(output_.with_element(document_, {}, {}), meta_);
    } else {
      element_ = value.as_array().begin();
      position_ = 0;
      if (can_splice_ && document_.bytes().size() - value.bytes().size() > most_bytes_copied) start_splicing(value);
    }
    return true;
  }

  void start_splicing(bson::ValueView array) {
    spliced_.assign(output_.with_element(document_, bson::null, 0), path_, array.bytes().size());
    environment().array_offsets.pin(spliced_.unmoving_bytes());
    is_splicing_ = true;
  }

  bson::DocumentView splice(bson::ValueView element) {
    if (!unwind_.position_path.empty()) spliced_.set_int64(PathView(unwind_.position_path), position_++);
    return spliced_.replace(element);
  }

  void stop_splicing() {
    if (std::exchange(is_splicing_, false)) environment().array_offsets.pin({});
  }

  const node::Unwind& unwind_;
  const PathView path_;
  const bool can_splice_;
  UnwoundRow output_;
  SplicedDocument spliced_;
  bool is_splicing_ = false;
  bson::DocumentView document_;
  RowMeta meta_;
  bson::ArrayView::Iterator element_;
  std::int64_t position_ = 0;
};

}  // namespace

OperatorPtr open_operator(const node::Unwind& node, OperatorSite& site) {
  return std::make_unique<UnwindOperator>(node, site);
}

}  // namespace sheaf::query
