// The operators that make new documents of each input by itself.
#include <cmath>
#include "engine/base/fail.h"
#include "engine/base/random.h"
#include "engine/bson/json.h"
#include "query/access/index_type.h"
#include "query/exec/operators.h"

namespace sheaf::query {
namespace {

using bson::DocumentView;

// An operator that makes at most one document of each input.
class RowMapper : public Operator {
 public:
  using Operator::Operator;

  bool is_exhausted() final { return is_input_exhausted(); }

 private:
  // The result may lie in `out`, which is empty.
  virtual std::optional<DocumentView> map(const Row& row, bson::Builder& out) = 0;

  bool fill(RowBatch& batch) final {
    if (!input().load(batch.still_wanted())) return false;
    while (input().has_row() && !batch.is_full()) {
      const Row& row = input().take();
      const MetadataInUse metadata(environment(), row.meta.metadata);
      output_.reset();
      if (const std::optional<DocumentView> document = map(row, output_)) batch.add(*document, row.meta);
    }
    return true;
  }

  bson::Builder output_;
};

class ProjectOperator final : public RowMapper {
 public:
  ProjectOperator(const node::Project& project, OperatorSite& site)
      : RowMapper(site), projection_(*project.projection) {}

 private:
  std::optional<DocumentView> map(const Row& row, bson::Builder& out) override {
    projection_.apply(row.document, environment(), out);
    return out.finish_view();
  }

  const Projection& projection_;
};

// Empty if the row was not found by an index.
bson::Document index_key_of(const Collection& collection, const Row& row) {
  for (const Index& index : collection.indexes) {
    if (row.meta.key.starts_with(index.prefix()))
      return type_of(index).values_behind(index, row.meta.key, row.document);
  }
  return {};
}

class AnnotateOperator final : public Operator {
 public:
  AnnotateOperator(const node::Annotate& annotate, OperatorSite& site) : Operator(site), annotate_(annotate) {}

  bool is_exhausted() override { return is_input_exhausted(); }

 private:
  bool fill(RowBatch& batch) override {
    if (!input().load(batch.still_wanted())) return false;
    while (input().has_row() && !batch.is_full()) batch.add(annotated(input().take()));
    return true;
  }

  // What is new comes first, and so hides an earlier value of its kind.
  [[gnu::noinline]] Row annotated(Row row) {
    metadata_.reset();
    if (annotate_.collection) {
      metadata_.add(path_of(Metadata::RecordId), static_cast<std::int64_t>(row.meta.record));
      if (const bson::Document key = index_key_of(*annotate_.collection, row); !key.empty())
        metadata_.add(path_of(Metadata::IndexKey), key);
    }
    if (!annotate_.order.empty())
      metadata_.add(path_of(Metadata::SortKey),
                    annotate_.order.values_of(row.document, context().collator(), row.meta.metadata));
    if (annotate_.is_sampled)
      metadata_.add(path_of(Metadata::RandomValue), std::ldexp(static_cast<double>(random_bits() >> 11), -53));
    row.meta.metadata = metadata_.add_fields(row.meta.metadata).finish_view();
    return row;
  }

  const node::Annotate& annotate_;
  bson::Builder metadata_;
};

class PresentOperator final : public RowMapper {
 public:
  PresentOperator(const node::Present& present, OperatorSite& site) : RowMapper(site), present_(present) {}

 private:
  std::optional<DocumentView> map(const Row& row, bson::Builder& out) override {
    if (present_.shows_key) {
      out.add_fields(index_key_of(*present_.collection, row));
    } else if (present_.projection) {
      present_.projection->apply(row.document, environment(), out);
    } else {
      out.add_fields(row.document);
    }
    if (present_.shows_record_id) out.add("$recordId", static_cast<std::int64_t>(row.meta.record));
    return out.finish_view();
  }

  const node::Present& present_;
};

class AddImagesOperator final : public RowMapper {
 public:
  AddImagesOperator(const node::AddImages& images, OperatorSite& site) : RowMapper(site), images_(images) {}

 private:
  std::optional<DocumentView> map(const Row& /*row*/, bson::Builder& /*out*/) override {
    return images_.latest_event();
  }

  const node::AddImages& images_;
};

class RedactOperator final : public RowMapper {
 public:
  RedactOperator(const node::Redact& redact, OperatorSite& site) : RowMapper(site), redact_(redact) {}

 private:
  static constexpr std::string_view keep = node::Redact::keep, prune = node::Redact::prune,
                                    descend = node::Redact::descend;

  std::optional<DocumentView> map(const Row& row, bson::Builder& out) override {
    root_ = row.document;
    const std::string_view verdict = judge(root_);
    if (verdict != descend) return verdict == keep ? std::optional(root_) : std::nullopt;
    add_members(root_, out);
    return out.finish_view();
  }

  std::string_view judge(DocumentView level) {
    environment().interrupt->poll();
    environment().bind(redact_.current_slot, bson::Value::borrow(level.as_value()));
    const bson::Value result = redact_.verdict->evaluate(root_, environment());
    for (const std::string_view verdict : {keep, prune, descend}) {
      if (result.is_string() && result.as_string() == verdict) return verdict;
    }
    fail(ErrorCode::RedactResultInvalid, "$redact needs $$KEEP, $$PRUNE or $$DESCEND, not {}", bson::describe(result));
  }

  void add_members(DocumentView container, bson::Builder& out) {
    for (const auto [name, value] : container) {
      const std::string_view verdict = value.is_document() ? judge(value.as_document())
                                       : value.is_array()  ? descend
                                                           : keep;
      if (verdict == keep) out.add(name, value);
      if (verdict != descend) continue;
      out.open(name, value.type());
      add_members(value.as_document(), out);
      out.close();
    }
  }

  const node::Redact& redact_;
  DocumentView root_;
};

}  // namespace

OperatorPtr open_operator(const node::Project& node, OperatorSite& site) {
  return std::make_unique<ProjectOperator>(node, site);
}

OperatorPtr open_operator(const node::Present& node, OperatorSite& site) {
  return std::make_unique<PresentOperator>(node, site);
}

OperatorPtr open_operator(const node::Annotate& node, OperatorSite& site) {
  return std::make_unique<AnnotateOperator>(node, site);
}

OperatorPtr open_operator(const node::AddImages& node, OperatorSite& site) {
  return std::make_unique<AddImagesOperator>(node, site);
}

OperatorPtr open_operator(const node::Redact& node, OperatorSite& site) {
  return std::make_unique<RedactOperator>(node, site);
}

}  // namespace sheaf::query
