#include "query/access/text/text_index.h"

#include "engine/base/fail.h"
#include "engine/bson/sort_key.h"
#include "query/access/ordered/field_bounds.h"
#include "query/access/ordered/key_range_cursor.h"
#include "query/access/text/posting_cursor.h"
#include "query/lang/match/search_operators.h"

namespace sheaf::query {
namespace {

std::size_t count_prefix_fields(const IndexSpec& spec) { return *spec.find_field(IndexSpec::FieldKind::Text); }

void append_ordinary_fields(const IndexSpec& spec, std::span<const std::string> paths, bson::DocumentView document,
                            std::string& key) {
  for (const std::string& path : paths) {
    const KeyTuples values = extract_key_tuples(document, {&path, 1});
    if (values.arrays[0] != 0)
      fail(ErrorCode::CannotBuildIndexKeys, "'{}' is beside the text in the index '{}', and cannot be an array", path,
           spec.name);
    bson::append_sort_key(key, values.values[0].is_missing() ? bson::null : values.values[0]);
  }
}

// Adds a field of one value, if a condition gives that.
bool add_prefix_field(const std::string& field, const AccessRequest& request, AccessPath& path) {
  for (std::size_t at = 0; at < request.conditions.size(); ++at) {
    const Predicate& test = *request.conditions[at];
    if (test.kind != Predicate::Kind::Equal || test.path != field) continue;
    if (request.collator != nullptr && (test.operand.is_string() || test.operand.is_container())) continue;
    path.fields.push_back(
        {.path = field, .content = KeyField::Content::Opaque, .intervals = {Interval::point(test.operand)}});
    path.used |= bit_for(at);
    if (!test.operand.is_nullish()) path.settled |= bit_for(at);
    return true;
  }
  return false;
}

KeyField field_of_terms() {
  return {.path = "_fts", .content = KeyField::Content::Opaque, .intervals = {Interval::everything()}};
}

}  // namespace

void TextIndex::add_entries(const Index& index, bson::DocumentView document, IndexEntries& entries) const {
  const IndexSpec& spec = index.spec();
  const std::size_t prefix_fields = count_prefix_fields(spec);
  std::string prefix = index.prefix();
  std::string suffix;
  append_ordinary_fields(spec, std::span(spec.paths).first(prefix_fields), document, prefix);
  append_ordinary_fields(spec, std::span(spec.paths).subspan(prefix_fields + 2), document, suffix);

  const std::vector<text::IndexedText::ScoredTerm> terms = spec.text->terms_of(document);
  entries.entries.reserve(terms.size());
  for (const auto& [term, score] : terms) {
    const bson::Value payload(score);
    std::string key = key_of_term(prefix, term);
    if (index.is_unique()) key.append(payload.bytes()).append(suffix);
    entries.add(std::move(key), payload.bytes());
  }
}

bool TextIndex::has_same_entries(const Index& index, bson::DocumentView before, bson::DocumentView after) const {
  const text::IndexedText& indexed = *index.spec().text;
  const auto is_same = [&](std::string_view path) {
    return path != text::IndexedText::every_field && have_same_field(path, before, after);
  };
  return !index.spec().partial_filter && is_same(indexed.language_field) &&
         std::ranges::all_of(index.spec().paths, is_same) &&
         std::ranges::all_of(indexed.weights, [&](const auto& weighted) { return is_same(weighted.first); });
}

void TextIndex::propose(const Index& index, const AccessRequest& request, std::vector<AccessPath>& paths) const {
  const auto found =
      std::ranges::find_if(request.conditions, [](const Predicate* test) { return is_text_search(*test); });
  if (found == request.conditions.end()) {
    paths.push_back({.index = &index, .fields = {field_of_terms()}, .may_repeat = true});
    return;
  }
  AccessPath path{.index = &index,
                  .search = (*found)->test,
                  .is_bounded = true,
                  .is_complete = implies_partial_filter(index, request, request.collator == nullptr)};
  for (const std::string& field : std::span(index.spec().paths).first(count_prefix_fields(index.spec()))) {
    if (!add_prefix_field(field, request, path)) return;
  }
  path.fields.push_back(field_of_terms());
  const ConditionSet search = bit_for(found - request.conditions.begin());
  path.used |= search;
  if (test_of<TextTest>(**found)->search.is_decided_by_index()) path.settled |= search;
  paths.push_back(std::move(path));
}

std::unique_ptr<IndexCursor> TextIndex::open(const AccessPath& path, txn::Transaction& transaction) const {
  return path.search ? open_postings(path, transaction) : open_key_ranges(path, transaction);
}

}  // namespace sheaf::query
