#include "query/access/hashed/hashed_index.h"

#include "engine/base/fail.h"
#include "engine/bson/sort_key.h"
#include "query/access/ordered/field_bounds.h"

namespace sheaf::query {
namespace {

bson::Value hash_of(const Index& index, bson::ValueView value) {
  return bson::Value(static_cast<std::int64_t>(stable_hash(bson::sort_key(value, index.spec().collator.get()))));
}

}  // namespace

void HashedIndex::append_field(const Index& index, std::size_t field, bson::ValueView value, std::string& key) const {
  if (index.spec().kinds[field] != IndexSpec::FieldKind::Hashed)
    return OrderedIndex::append_field(index, field, value, key);
  bson::append_sort_key(key, hash_of(index, value));
}

void HashedIndex::add_entries(const Index& index, bson::DocumentView document, IndexEntries& entries) const {
  OrderedIndex::add_entries(index, document, entries);
  if (entries.arrays != ArrayParts{})
    fail(ErrorCode::HashedIndexOnArray, "the hashed index '{}' cannot hold an array", index.spec().name);
}

void HashedIndex::propose(const Index& index, const AccessRequest& request, std::vector<AccessPath>& paths) const {
  const std::size_t hashed = *index.spec().find_field(IndexSpec::FieldKind::Hashed);
  const auto is_usable = [&](std::size_t field, const Bounds& bounds) {
    return field != hashed || are_points(bounds.intervals);
  };
  add_bounded_paths(index, key_fields(index), request, is_usable, paths);
  AccessPath& path = paths.back();  // Without arrays there is just one.
  KeyField& field = path.fields[hashed];
  field.content = KeyField::Content::Opaque;
  if (!are_points(field.intervals)) return;
  for (Interval& point : field.intervals) point = Interval::point(hash_of(index, point.low));
  field.intervals = normalize(std::move(field.intervals), nullptr);
  path.settled = 0;  // Hashes collide.
}

}  // namespace sheaf::query
