#include "query/exec/basic_stages.h"

#include "engine/base/fail.h"
#include "query/exec/sort/sorter.h"
#include "txn/transaction.h"

namespace sheaf::query {
namespace {

class DocumentsStage final : public Stage {
 public:
  explicit DocumentsStage(std::vector<bson::Document> documents) : documents_(std::move(documents)) {}

  Output next() override { return is_known_to_be_done() ? Output() : documents_[position_++]; }
  bool is_known_to_be_done() const override { return position_ == documents_.size(); }

 private:
  std::vector<bson::Document> documents_;
  std::size_t position_ = 0;
};

class MatchesStage final : public Stage {
 public:
  MatchesStage(std::unique_ptr<Matches> matches, RecordPresenter present)
      : matches_(std::move(matches)), present_(std::move(present)) {}

  Output next() override {
    const std::optional<Record> record = matches_->next();
    if (!record) return std::nullopt;
    if (!present_) return record->document;
    presented_ = present_(*matches_, *record);
    return presented_;
  }

  bool is_known_to_be_done() const override { return matches_->is_known_to_be_done(); }

 private:
  std::unique_ptr<Matches> matches_;
  RecordPresenter present_;
  bson::Document presented_;
};

// A stage that ends when its input does.
class StreamingStage : public Stage {
 public:
  explicit StreamingStage(StagePtr input) : input_(std::move(input)) {}

  bool is_known_to_be_done() const override { return input_->is_known_to_be_done(); }

 protected:
  StagePtr input_;
};

class FilterStage final : public StreamingStage {
 public:
  FilterStage(Context& context, StagePtr input, Filter filter)
      : StreamingStage(std::move(input)), context_(context), filter_(std::move(filter)) {}

  Output next() override {
    while (const Output document = input_->next()) {
      if (filter_.matches(*document, context_.environment)) return document;
    }
    return std::nullopt;
  }

 private:
  Context& context_;
  Filter filter_;
};

class SkipStage final : public StreamingStage {
 public:
  SkipStage(StagePtr input, std::size_t count) : StreamingStage(std::move(input)), remaining_(count) {}

  Output next() override {
    for (; remaining_ > 0; --remaining_) {
      if (!input_->next()) return std::nullopt;
    }
    return input_->next();
  }

 private:
  std::size_t remaining_;
};

class LimitStage final : public StreamingStage {
 public:
  LimitStage(StagePtr input, std::size_t count) : StreamingStage(std::move(input)), remaining_(count) {}

  Output next() override {
    const Output document = remaining_ > 0 ? input_->next() : std::nullopt;
    if (document) --remaining_;
    return document;
  }

  bool is_known_to_be_done() const override { return remaining_ == 0 || input_->is_known_to_be_done(); }

 private:
  std::size_t remaining_;
};

class ProjectionStage final : public StreamingStage {
 public:
  ProjectionStage(Context& context, StagePtr input, ProjectionPtr projection)
      : StreamingStage(std::move(input)), context_(context), projection_(std::move(projection)) {}

  Output next() override {
    const Output document = input_->next();
    if (!document) return std::nullopt;
    output_.reset();
    projection_->apply(*document, context_.environment, output_);
    return output_.finish_view();
  }

 private:
  Context& context_;
  ProjectionPtr projection_;
  bson::Builder output_;
};

class SortStage final : public Stage {
 public:
  SortStage(Context& context, StagePtr input, SortKeyFunction key_of, std::optional<std::size_t> limit)
      : input_(std::move(input)), key_of_(std::move(key_of)), sorter_(context, limit) {}

  Output next() override {
    if (const StagePtr input = std::move(input_)) {
      while (const Output document = input->next()) {
        sorter_.add(key_of_(*document), document->bytes());
      }
    }
    const std::optional<Sorter::Pair> pair = sorter_.next();
    return pair ? Output(bson::DocumentView(pair->value.data())) : std::nullopt;
  }

  bool is_known_to_be_done() const override { return sorter_.is_drained(); }

 private:
  StagePtr input_;  // Null once it has been read.
  SortKeyFunction key_of_;
  Sorter sorter_;
};

// Inserts into a capped collection commit in the order of their record ids, so nothing can appear behind the position.
class TailingStage final : public Stage {
 public:
  TailingStage(Context& context, CollectionPtr collection, Filter filter)
      : context_(context), collection_(std::move(collection)), filter_(std::move(filter)) {}

  Output next() override {
    if (!records_) resume();
    while (records_->next()) {
      context_.interrupt().poll();
      last_key_ = records_->key();
      const bson::DocumentView document(records_->value().data());
      if (filter_.matches(document, context_.environment)) return document;
    }
    records_.reset();
    context_.transaction.restart();
    return std::nullopt;
  }

 private:
  void resume() {
    storage::KeyRange range = collection_->records();
    if (!last_key_.empty()) range.lower = last_key_;
    records_.emplace(context_.transaction.scan(std::move(range)));
    if (!last_key_.empty() && (!records_->next() || records_->key() != last_key_)) {
      fail(ErrorCode::CappedPositionLost, "the document that the cursor had reached has left the capped collection");
    }
  }

  Context& context_;
  CollectionPtr collection_;
  Filter filter_;
  std::optional<txn::Scan> records_;
  std::string last_key_;
};

}  // namespace

StagePtr make_documents_stage(std::vector<bson::Document> documents) {
  return std::make_unique<DocumentsStage>(std::move(documents));
}

StagePtr make_matches_stage(std::unique_ptr<Matches> matches, RecordPresenter present) {
  return std::make_unique<MatchesStage>(std::move(matches), std::move(present));
}

StagePtr make_filter_stage(Context& context, StagePtr input, Filter filter) {
  return std::make_unique<FilterStage>(context, std::move(input), std::move(filter));
}

StagePtr make_sort_stage(Context& context, StagePtr input, SortPattern sort, std::optional<std::size_t> limit) {
  const auto key_of = [sort = std::move(sort), collator = context.collator()](bson::DocumentView document) {
    return sort.key_of(document, collator);
  };
  return make_keyed_sort_stage(context, std::move(input), key_of, limit);
}

StagePtr make_keyed_sort_stage(Context& context, StagePtr input, SortKeyFunction key_of,
                               std::optional<std::size_t> limit) {
  return std::make_unique<SortStage>(context, std::move(input), std::move(key_of), limit);
}

StagePtr make_skip_stage(StagePtr input, std::size_t count) {
  return std::make_unique<SkipStage>(std::move(input), count);
}

StagePtr make_limit_stage(StagePtr input, std::size_t count) {
  return std::make_unique<LimitStage>(std::move(input), count);
}

StagePtr make_projection_stage(Context& context, StagePtr input, ProjectionPtr projection) {
  return std::make_unique<ProjectionStage>(context, std::move(input), std::move(projection));
}

StagePtr make_tailing_stage(Context& context, CollectionPtr collection, Filter filter) {
  return std::make_unique<TailingStage>(context, std::move(collection), std::move(filter));
}

}  // namespace sheaf::query
