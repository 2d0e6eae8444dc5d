#include "query/catalog/index.h"

#include <algorithm>

#include "engine/base/fail.h"
#include "query/lang/match/search_operators.h"
#include "txn/key_space.h"
#include "txn/transaction.h"

namespace sheaf::query {
namespace {

using FieldKind = IndexSpec::FieldKind;

// Only tests for which the planner can tell whether a query implies them.
void check_partial_filter(const Predicate& predicate) {
  using enum Predicate::Kind;
  switch (predicate.kind) {
    case And:
    case Or:
      for (const Predicate& child : predicate.children) check_partial_filter(child);
      return;
    case In:
    case Equal:
    case Less:
    case LessOrEqual:
    case Greater:
    case GreaterOrEqual:
    case Exists:
    case Type:
      return;
    default:
      if (test_of<RegionTest>(predicate) != nullptr) return;
      fail(predicate.kind != Not && predicate.path.empty() ? ErrorCode::QueryFeatureNotAllowed
                                                           : ErrorCode::CannotCreateIndex,
           "a partialFilterExpression takes only comparisons, $in, $type, $exists: true, $geoWithin, $geoIntersects, "
           "$and and $or");
  }
}

}  // namespace

MultikeyState::MultikeyState(txn::Transaction& reader, std::uint64_t index_id) : index_id_(index_id) {
  const std::string prefix = txn::make_key(txn::KeySpace::Multikey, index_id);
  for (txn::Scan flags = reader.scan(storage::KeyRange::with_prefix(prefix)); flags.next();) {
    const std::size_t field = static_cast<unsigned char>(flags.key()[prefix.size()]);
    stored_[field] = seen_[field] |= load_big_endian<std::uint32_t>(&flags.key()[prefix.size() + 1]);
  }
}

void MultikeyState::note_read_by(txn::Transaction& reader) const {
  if (reader.is_serializable()) reader.depend_on(txn::make_key(txn::KeySpace::Multikey, index_id_));
}

bool MultikeyState::has_arrays() const {
  return std::ranges::any_of(seen_, [](const std::atomic<std::uint32_t>& parts) { return parts != 0; });
}

bool MultikeyState::add(const ArrayParts& arrays, txn::Transaction& writer) {
  bool stores_any = false;
  for (std::size_t field = 0; field < max_key_fields; ++field) {
    const std::uint32_t parts = arrays[field];
    if (parts == 0 || (parts & ~stored_[field]) == 0) continue;
    seen_[field] |= parts;
    // The bits are in the key and the value is empty, so any number of writers can store them without conflict.
    std::string key = txn::make_key(txn::KeySpace::Multikey, index_id_) + static_cast<char>(field);
    append_big_endian(key, parts);
    writer.write_untracked(std::move(key), share({}));
    writer.on_commit([self = shared_from_this(), field, parts](auto /*time*/) { self->stored_[field] |= parts; });
    stores_any = true;
  }
  return stores_any;
}

Index::Index(std::uint64_t id, IndexSpec spec, EntryLayout layout, std::shared_ptr<MultikeyState> multikey)
    : id_(id),
      spec_(std::move(spec)),
      layout_(layout),
      prefix_(txn::make_key(txn::KeySpace::Data, id)),
      multikey_(std::move(multikey)) {
  if (spec_.partial_filter) {
    CompileScope scope{.collator = spec_.collator};
    partial_filter_ = Filter::parse(*spec_.partial_filter, scope);
    check_partial_filter(partial_filter_.root());
  }
  if (const auto field = spec_.find_field(FieldKind::Wildcard)) wildcard_.emplace(spec_, *field);
}

}  // namespace sheaf::query
