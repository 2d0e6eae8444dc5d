#include "query/catalog/index.h"

#include <algorithm>

#include "engine/base/fail.h"
#include "engine/bson/builder.h"
#include "engine/bson/sort_key.h"
#include "query/lang/common/path.h"
#include "txn/key_space.h"
#include "txn/transaction.h"

namespace sheaf::query {
namespace {

using FieldKind = IndexSpec::FieldKind;

const SharedBytes& no_bytes() {
  static const SharedBytes empty = share({});
  return empty;
}

// FNV-1a. Hashed keys are stored, so the function can never change.
std::int64_t stable_hash(std::string_view bytes) {
  std::uint64_t hash = 0xCBF2'9CE4'8422'2325;
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100'0000'01B3;
  return static_cast<std::int64_t>(hash);
}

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
      fail(predicate.kind != Not && predicate.path.empty() ? ErrorCode::QueryFeatureNotAllowed
                                                           : ErrorCode::CannotCreateIndex,
           "a partialFilterExpression takes only comparisons, $in, $type, $exists: true, $and and $or");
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
    writer.write_untracked(std::move(key), no_bytes());
    writer.on_commit([self = shared_from_this(), field, parts](auto /*time*/) { self->stored_[field] |= parts; });
    stores_any = true;
  }
  return stores_any;
}

Index::Index(std::uint64_t id, IndexSpec spec, std::shared_ptr<MultikeyState> multikey)
    : id_(id), spec_(std::move(spec)), prefix_(txn::make_key(txn::KeySpace::Data, id)), multikey_(std::move(multikey)) {
  if (spec_.partial_filter) {
    Scope scope{.collator = spec_.collator};
    partial_filter_ = Filter::parse(*spec_.partial_filter, scope);
    check_partial_filter(partial_filter_.root());
  }
  if (const auto field = spec_.find_field(FieldKind::Wildcard)) wildcard_.emplace(spec_, *field);
}

bool Index::is_multikey() const {
  for (std::size_t field = 0; field < spec_.paths.size(); ++field) {
    if (multikey_->array_parts(field) != 0) return true;
  }
  return wildcard_.has_value();
}

void Index::append_field(std::string& key, std::size_t field, bson::ValueView value) const {
  if (value.is_missing()) value = bson::null;
  if (spec_.kinds[field] == FieldKind::Hashed) {
    bson::append_sort_key(key, bson::Value(stable_hash(bson::sort_key(value, spec_.collator.get()))));
  } else {
    bson::append_sort_key(key, value, spec_.collator.get(), spec_.kinds[field] == FieldKind::Descending);
  }
}

std::string Index::encode(std::span<const bson::ValueView> tuple) const {
  constexpr std::size_t typical_size = 56;
  std::string key;
  key.reserve(typical_size);
  key = prefix_;
  for (std::size_t field = 0; field < tuple.size(); ++field) append_field(key, field, tuple[field]);
  return key;
}

void Index::add_wildcard_keys(bson::DocumentView document, Keys& keys) const {
  std::string before = prefix_;
  std::string after;
  const std::size_t wildcard = *spec_.find_field(FieldKind::Wildcard);
  for (std::size_t field = 0; field < spec_.paths.size(); ++field) {
    if (field == wildcard) continue;
    const KeyTuples found = extract_key_tuples(document, {&spec_.paths[field], 1});
    if (found.arrays[0] != 0) {
      fail(ErrorCode{7246301}, "'{}' cannot be an array: index '{}' has it beside a wildcard", spec_.paths[field],
           spec_.name);
    }
    append_field(field < wildcard ? before : after, field, found.values[0]);
  }
  wildcard_->for_each_scalar(document, [&](std::string_view path, bson::ValueView value) {
    std::string key = before + bson::sort_key(bson::Value(path));
    append_field(key, wildcard, value);
    keys.add(key + after);
  });
}

// A compound key repeats its other fields for each element of an array, so a small document could ask for gigabytes.
void Index::Keys::add(std::string key) {
  constexpr std::size_t max_bytes = std::size_t{256} << 20;
  bytes += sizeof(std::string) + key.size();
  if (bytes > max_bytes) fail(ErrorCode::BSONObjectTooLarge, "a document's index keys may take {} bytes", max_bytes);
  keys.push_back(std::move(key));
}

Index::Keys Index::keys_of(bson::DocumentView document, Interrupt& interrupt, std::size_t other_bytes) const {
  Keys result{.bytes = other_bytes};
  if (spec_.partial_filter) {
    Environment environment{.collator = spec_.collator.get(), .interrupt = &interrupt};
    if (!partial_filter_.matches(document, environment)) return result;
  }
  if (wildcard_) {
    add_wildcard_keys(document, result);
  } else {
    const KeyTuples tuples = extract_key_tuples(document, spec_.paths);
    result.arrays = tuples.arrays;
    if (spec_.find_field(FieldKind::Hashed) && tuples.arrays != ArrayParts{}) {
      fail(ErrorCode{16766}, "the hashed index '{}' cannot hold an array", spec_.name);
    }
    for (std::size_t start = 0; start < tuples.values.size(); start += spec_.paths.size()) {
      const auto tuple = std::span(tuples.values).subspan(start, spec_.paths.size());
      if (spec_.is_sparse() && std::ranges::all_of(tuple, &bson::ValueView::is_missing)) continue;
      result.add(encode(tuple));
    }
  }
  std::ranges::sort(result.keys);
  result.keys.erase(std::unique(result.keys.begin(), result.keys.end()), result.keys.end());
  return result;
}

bool Index::is_unaffected(bson::DocumentView before, bson::DocumentView after) const {
  if (spec_.partial_filter || wildcard_) return false;
  return std::ranges::all_of(spec_.paths, [&](const std::string& path) {
    const std::string_view name = PathView(path).head();
    return before[name].is_identical_to(after[name]);
  });
}

std::string Index::entry_key(std::string key, RecordId record) const {
  if (!spec_.is_unique()) append_big_endian(key, record);
  return key;
}

SharedBytes Index::entry_value(RecordId record) const {
  if (!spec_.is_unique()) return no_bytes();
  std::string value;
  append_big_endian(value, record);
  return share(std::move(value));
}

RecordId Index::record_of(std::string_view entry_key, std::string_view entry_value) {
  return load_big_endian<RecordId>(entry_value.empty() ? entry_key.end() - sizeof(RecordId) : entry_value.begin());
}

bson::Document Index::values_behind(std::string_view entry_key, bson::DocumentView document) const {
  bson::Builder out;
  const KeyTuples tuples = wildcard_ ? KeyTuples() : extract_key_tuples(document, spec_.paths);
  for (std::size_t start = 0; start < tuples.values.size(); start += spec_.paths.size()) {
    const auto tuple = std::span(tuples.values).subspan(start, spec_.paths.size());
    if (!entry_key.starts_with(encode(tuple))) continue;
    for (std::size_t field = 0; field < tuple.size(); ++field) {
      out.add(spec_.paths[field], tuple[field].is_missing() ? bson::null : tuple[field]);
    }
    break;
  }
  return out.finish();
}

}  // namespace sheaf::query
