#include "query/access/ordered/ordered_index.h"

#include <algorithm>

#include "engine/bson/builder.h"
#include "engine/bson/sort_key.h"
#include "query/access/ordered/field_bounds.h"
#include "query/access/ordered/key_range_cursor.h"
#include "query/access/ordered/typed_key.h"
#include "query/lang/common/path.h"

namespace sheaf::query {

void OrderedIndex::append_field(const Index& index, std::size_t field, bson::ValueView value, std::string& key) const {
  const IndexSpec& spec = index.spec();
  bson::append_sort_key(key, value, spec.collator.get(), spec.kinds[field] == IndexSpec::FieldKind::Descending);
}

std::string OrderedIndex::encode(const Index& index, std::span<const bson::ValueView> values) const {
  constexpr std::size_t typical_size = 56;
  std::string key;
  key.reserve(typical_size);
  key = index.prefix();
  for (std::size_t field = 0; field < values.size(); ++field) {
    append_field(index, field, values[field].is_missing() ? bson::null : values[field], key);
  }
  return key;
}

std::optional<std::string> OrderedIndex::key_for(const Index& index, std::span<const bson::ValueView> values) const {
  return encode(index, values);
}

void OrderedIndex::add_entries(const Index& index, bson::DocumentView document, IndexEntries& entries) const {
  const IndexSpec& spec = index.spec();
  const KeyTuples tuples = extract_key_tuples(document, spec.paths);
  entries.arrays = tuples.arrays;
  const std::string payload = index.layout() == EntryLayout::Typed ? describe_types(spec, document, tuples) : "";
  for (std::size_t start = 0; start < tuples.values.size(); start += spec.paths.size()) {
    const auto tuple = std::span(tuples.values).subspan(start, spec.paths.size());
    if (spec.is_sparse() && std::ranges::all_of(tuple, &bson::ValueView::is_missing)) continue;
    entries.add(encode(index, tuple), payload);
  }
}

// The payload records the order of the fields, so that must be the same too.
bool OrderedIndex::has_same_entries(const Index& index, bson::DocumentView before, bson::DocumentView after) const {
  if (index.spec().partial_filter) return false;
  std::array<std::pair<const char*, const char*>, max_key_fields> places;
  std::size_t count = 0;
  for (const std::string& path : index.spec().paths) {
    const std::string_view name = PathView(path).head();
    const bson::ValueView old_value = before[name];
    const bson::ValueView new_value = after[name];
    if (!old_value.is_identical_to(new_value)) return false;
    if (old_value.is_missing()) continue;
    const auto& [old_place, new_place] = places[count] = {old_value.bytes().data(), new_value.bytes().data()};
    for (const auto& [old_other, new_other] : std::span(places).first(count++)) {
      if ((old_other < old_place) != (new_other < new_place)) return false;
    }
  }
  return true;
}

std::vector<KeyField> OrderedIndex::key_fields(const Index& index) {
  const IndexSpec& spec = index.spec();
  std::vector<KeyField> fields;
  fields.reserve(spec.paths.size());
  for (std::size_t field = 0; field < spec.paths.size(); ++field) {
    const std::uint32_t array_parts = index.multikey().array_parts(field);
    const bool holds_value = index.layout() == EntryLayout::Typed && array_parts == 0;
    fields.push_back({.path = spec.paths[field],
                      .content = holds_value ? KeyField::Content::Value : KeyField::Content::Ordered,
                      .is_descending = spec.kinds[field] == IndexSpec::FieldKind::Descending,
                      .array_parts = array_parts,
                      .collator = spec.collator.get()});
  }
  return fields;
}

void OrderedIndex::propose(const Index& index, const AccessRequest& request, std::vector<AccessPath>& paths) const {
  add_bounded_paths(index, key_fields(index), request, nullptr, paths);
}

std::unique_ptr<IndexCursor> OrderedIndex::open(const AccessPath& path, txn::Transaction& transaction) const {
  return open_key_ranges(path, transaction);
}

bson::Document OrderedIndex::values_behind(const Index& index, std::string_view key,
                                           bson::DocumentView document) const {
  const std::vector<std::string>& paths = index.spec().paths;
  const KeyTuples tuples = extract_key_tuples(document, paths);
  bson::Builder out;
  for (std::size_t start = 0; start < tuples.values.size(); start += paths.size()) {
    const auto tuple = std::span(tuples.values).subspan(start, paths.size());
    if (key != encode(index, tuple)) continue;
    for (std::size_t field = 0; field < tuple.size(); ++field) {
      out.add(paths[field], tuple[field].is_missing() ? bson::null : tuple[field]);
    }
    break;
  }
  return out.finish();
}

}  // namespace sheaf::query
