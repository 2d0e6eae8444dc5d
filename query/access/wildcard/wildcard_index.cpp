#include "query/access/wildcard/wildcard_index.h"

#include <set>

#include "engine/base/fail.h"
#include "engine/bson/sort_key.h"
#include "query/access/ordered/field_bounds.h"
#include "query/access/ordered/key_range_cursor.h"
#include "query/access/ordered/ordered_index.h"
#include "query/lang/common/path.h"
#include "query/lang/expr/expression.h"

namespace sheaf::query {
namespace {

using Kind = Predicate::Kind;

constexpr std::size_t max_wildcard_paths_tried = 16;

std::size_t wildcard_field(const Index& index) { return *index.spec().find_field(IndexSpec::FieldKind::Wildcard); }

// The other fields take no arrays, so all the bits of the MultikeyState are free. They serve as a Bloom filter of the
// paths that have led to an array. This gives the word and the bit for one path.
std::pair<std::size_t, std::uint32_t> array_flag(std::string_view path) {
  const std::uint64_t hash = stable_hash(path);
  const std::uint64_t mixed = hash ^ hash >> 32;
  return {mixed / 32 % max_key_fields, array_part_bit(mixed % 32)};
}

std::uint32_t array_parts_of(const Index& index, std::string_view path) {
  if (index.layout() == EntryLayout::KeysOnly) return ~0U;
  std::uint32_t parts = 0;
  for (std::size_t part = 0, end = 0; end != std::string_view::npos; ++part) {
    end = path.find('.', part == 0 ? 0 : end + 1);
    const auto [word, bit] = array_flag(path.substr(0, end));
    if ((index.multikey().array_parts(word) & bit) != 0) parts |= array_part_bit(part);
  }
  return parts;
}

// Makes the entries of one document.
class EntryMaker {
 public:
  EntryMaker(const Index& index, IndexEntries& entries)
      : index_(index), is_typed_(index.layout() == EntryLayout::Typed), entries_(entries), before_(index.prefix()) {}

  void add_entries(bson::DocumentView document) {
    const IndexSpec& spec = index_.spec();
    const std::size_t wildcard = wildcard_field(index_);
    for (std::size_t field = 0; field < spec.paths.size(); ++field) {
      if (field != wildcard) add_plain_field(document, field, field < wildcard ? before_ : after_);
    }
    add_fields(document, "");
    if (is_typed_ && wildcard > 0 && entries_.entries.empty()) add_entry(bson::min_key, bson::null);
  }

 private:
  void add_plain_field(bson::DocumentView document, std::size_t field, std::string& key) const {
    const IndexSpec& spec = index_.spec();
    const KeyTuples found = extract_key_tuples(document, {&spec.paths[field], 1});
    if (found.arrays[0] != 0) {
      fail(ErrorCode::ArrayBesideWildcard, "'{}' cannot be an array: index '{}' has it beside a wildcard",
           spec.paths[field], spec.name);
    }
    bson::append_sort_key(key, found.values[0].is_missing() ? bson::null : found.values[0], spec.collator.get(),
                          spec.kinds[field] == IndexSpec::FieldKind::Descending);
  }

  void add_fields(bson::DocumentView fields, std::string_view separator) {
    const std::size_t size = path_.size();
    for (const auto [name, value] : fields) {
      // No filter reaches a name with a dot, whose entry would pass for that of a path. It only makes its parent exist.
      const bool is_reachable = !is_typed_ || PathView(name).is_last();
      if (is_reachable) path_.append(separator).append(name);
      if (is_reachable || !separator.empty()) add_value(is_reachable ? value : bson::DocumentView().as_value());
      path_.resize(size);
    }
  }

  void add_value(bson::ValueView value) {
    if (is_typed_ && value.is_array()) {
      const auto [word, bit] = array_flag(path_);
      entries_.arrays[word] |= bit;
    }
    if (!value.is_container()) return add_leaf(value);
    if (is_typed_ && value.as_document().empty()) return add_leaf(value.is_array() ? bson::undefined : value);
    if (value.is_document()) return add_fields(value.as_document(), ".");
    for (const bson::ValueView element : value.as_array()) {
      if (!element.is_array()) {
        add_value(element);
      } else if (is_typed_) {
        add_leaf(element);
      }
    }
  }

  void add_leaf(bson::ValueView value) {
    if (index_.wildcard()->covers(path_)) add_entry(bson::Value(path_), value);
  }

  void add_entry(bson::ValueView path, bson::ValueView value) {
    std::string key = before_;
    bson::append_sort_key(key, path);
    bson::append_sort_key(key, value, index_.spec().collator.get());
    entries_.add(std::move(key.append(after_)));
  }

  const Index& index_;
  bool is_typed_;
  IndexEntries& entries_;
  std::string before_;  // The key up to the wildcard field.
  std::string after_;
  std::string path_;
};

void add_tested_paths(const Predicate& predicate, const std::string& prefix, std::set<std::string>& paths) {
  const bool descends = predicate.kind == Kind::ElemMatchDocument;
  if (descends || predicate.kind == Kind::And || predicate.kind == Kind::Or) {
    const std::string inner = descends ? prefix + predicate.path + '.' : prefix;
    for (const Predicate& child : predicate.children) add_tested_paths(child, inner, paths);
  } else if (predicate.kind == Kind::Not) {
    add_tested_paths(predicate.children[0], prefix, paths);
  } else if (predicate.kind == Kind::Expr) {
    for (const std::string& path : predicate.expression->dependencies().paths) {
      if (!path.empty() && paths.size() < max_wildcard_paths_tried) paths.insert(path);
    }
  } else if (!predicate.path.empty() && paths.size() < max_wildcard_paths_tried) {
    paths.insert(prefix + predicate.path);
  }
}

// The part of `intervals` that lies among the values with no entry of their own.
Intervals unindexed_part(const Index& index, const Intervals& intervals) {
  Intervals unindexed = {Interval::of_rank(bson::Rank::Document)};
  if (index.layout() == EntryLayout::Typed) {
    unindexed[0].includes_low = false;  // The empty document.
  } else {
    unindexed.push_back(Interval::of_rank(bson::Rank::Array));
  }
  return intersect(intervals, unindexed, index.spec().collator.get());
}

// A test that every document passes, such as $exists, is served by the entries at the path and below it.
bool can_search_below(const Index& index, std::string_view path, const Intervals& intervals) {
  const bson::Collator* collator = index.spec().collator.get();
  return index.layout() == EntryLayout::Typed && index.wildcard()->covers_all_below(path) &&
         intersect(complement(intervals, collator), {Interval::of_rank(bson::Rank::Document)}, collator).empty();
}

// Adds the paths that look for `tested` in the wildcard field. If that is empty, they search by the other fields alone.
void propose_for(const Index& index, const std::string& tested, const AccessRequest& request,
                 std::vector<AccessPath>& paths) {
  const std::size_t wildcard = wildcard_field(index);
  std::vector<KeyField> fields = OrderedIndex::key_fields(index);
  for (KeyField& field : fields) {
    field.array_parts = 0;
    field.content = KeyField::Content::Ordered;
  }
  fields[wildcard].path = tested.empty() ? "$_value" : tested;
  fields[wildcard].array_parts = array_parts_of(index, tested);
  const auto is_usable = [&](std::size_t field, const Bounds& bounds) {
    if (field != wildcard) return true;
    return !tested.empty() && bounds.present &&
           (unindexed_part(index, bounds.intervals).empty() || can_search_below(index, tested, bounds.intervals));
  };
  std::vector<AccessPath> found;
  add_bounded_paths(index, std::move(fields), request, is_usable, found);
  for (AccessPath& path : found) {
    KeyField& value = path.fields[wildcard];
    if (!tested.empty() && !value.is_present) continue;
    KeyField names{.path = "$_path", .content = KeyField::Content::Opaque};
    names.intervals = {tested.empty() ? Interval::everything() : Interval::point(bson::Value(tested))};
    if (tested.empty() || !unindexed_part(index, value.intervals).empty()) {
      if (!tested.empty()) {
        names.intervals.push_back(
            {.low = bson::Value(tested + '.'), .high = bson::Value(tested + '/'), .includes_high = false});
      }
      value.intervals = {Interval::everything()};
      value.content = KeyField::Content::Opaque;
    }
    // A document with a repeated name, or a name with a dot, may have entries for values that no filter sees.
    path.settled = 0;
    path.may_repeat = !std::ranges::all_of(path.fields, is_single_point, &KeyField::intervals);
    path.is_bounded = path.is_bounded || wildcard == 0;
    path.fields.insert(path.fields.begin() + static_cast<std::ptrdiff_t>(wildcard), std::move(names));
    paths.push_back(std::move(path));
  }
}

}  // namespace

void WildcardIndex::add_entries(const Index& index, bson::DocumentView document, IndexEntries& entries) const {
  EntryMaker(index, entries).add_entries(document);
}

void WildcardIndex::propose(const Index& index, const AccessRequest& request, std::vector<AccessPath>& paths) const {
  std::set<std::string> tested;
  for (const Predicate* condition : request.conditions) add_tested_paths(*condition, "", tested);
  for (const std::string& path : tested) {
    if (index.wildcard()->covers(path)) propose_for(index, path, request, paths);
  }
  if (index.layout() == EntryLayout::Typed && wildcard_field(index) > 0) propose_for(index, "", request, paths);
}

std::unique_ptr<IndexCursor> WildcardIndex::open(const AccessPath& path, txn::Transaction& transaction) const {
  return open_key_ranges(path, transaction);
}

}  // namespace sheaf::query
