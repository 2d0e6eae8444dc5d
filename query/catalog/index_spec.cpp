#include "query/catalog/index_spec.h"

#include <algorithm>

#include "engine/base/fail.h"
#include "engine/bson/builder.h"
#include "engine/bson/number.h"
#include "engine/bson/order.h"
#include "query/catalog/collection_options.h"
#include "query/catalog/engine_options.h"
#include "query/catalog/search_index_spec.h"
#include "query/lang/common/arguments.h"
#include "query/lang/common/key_tuples.h"
#include "query/lang/common/path.h"

namespace sheaf::query {
namespace {

using FieldKind = IndexSpec::FieldKind;

constexpr std::string_view wildcard_part = "$**";

[[noreturn]] void cannot_create(std::string_view reason) {
  fail(ErrorCode::CannotCreateIndex, "cannot create the index: {}", reason);
}

FieldKind parse_kind(bson::ValueView value) {
  if (value.is_number()) {
    if (bson::is_nan(value) || !value.is_truthy()) cannot_create("a direction cannot be 0 or NaN");
    return bson::to_double(value) < 0 ? FieldKind::Descending : FieldKind::Ascending;
  }
  if (!value.is_string()) cannot_create("a key field takes a direction or the name of an index type");
  const std::string_view type = value.as_string();
  if (type == "text") return FieldKind::Text;
  if (type == "2dsphere") return FieldKind::Sphere;
  if (type == "2d") return FieldKind::Plane;
  if (type != "hashed") fail(ErrorCode::CannotCreateIndex, "there is no index type '{}'", type);
  return FieldKind::Hashed;
}

void parse_key(IndexSpec& spec) {
  if (spec.key.empty()) cannot_create("its key is empty");
  for (auto [path, value] : spec.key) {
    if (spec.paths.size() == max_key_fields) cannot_create("a key has at most 32 fields");
    FieldKind kind = parse_kind(value);
    const bool everything = path == wildcard_part;
    if ((everything && kind != FieldKind::Text) || path.ends_with(".$**")) {
      if (kind >= FieldKind::Hashed) cannot_create("a wildcard takes a direction");
      kind = FieldKind::Wildcard;
      path.remove_suffix(wildcard_part.size() + (everything ? 0 : 1));
    }
    if (!everything) check_key_path(path);
    if (kind == FieldKind::Hashed && spec.find_field(kind))
      fail(ErrorCode::SeveralHashedFields, "only one field can be hashed");
    if (kind == FieldKind::Wildcard && spec.find_field(kind))
      fail(ErrorCode::SeveralWildcardFields, "only one field can be $**");
    spec.paths.emplace_back(path);
    spec.kinds.push_back(kind);
  }
}

void check_wildcard(const IndexSpec& spec) {
  const auto wildcard = spec.find_field(FieldKind::Wildcard);
  if (spec.wildcard_projection) {
    if (!spec.paths[*wildcard].empty() || spec.wildcard_projection->empty()) {
      fail(ErrorCode::FailedToParse, "a wildcardProjection must name fields, and needs the key $**");
    }
  }
  if (!wildcard) return;
  if (spec.is_unique() || spec.is_sparse() || spec.expire_after_seconds || spec.find_field(FieldKind::Hashed)) {
    cannot_create("a wildcard index cannot be unique, sparse, hashed or a TTL index");
  }
  if (spec.paths.size() > 1 && spec.paths[*wildcard].empty() && !spec.wildcard_projection) {
    cannot_create("$** beside other fields needs a wildcardProjection that leaves them out");
  }
}

void check_combination(const IndexSpec& spec) {
  if (spec.is_unique() && spec.prepares_unique) cannot_create("it cannot have both unique and prepareUnique");
  if (spec.is_sparse() && spec.partial_filter) cannot_create("it cannot be both sparse and partial");
  if (spec.expire_after_seconds && spec.paths.size() > (spec.text ? 2 : 1)) cannot_create("a TTL index has one field");
  if (spec.is_unique() && spec.find_field(FieldKind::Hashed))
    fail(ErrorCode::HashedIndexUnique, "a hashed index cannot be unique");
  check_wildcard(spec);
}

// Every collection has its _id index already, and asking for it under any name means that one.
void check_id_index(IndexSpec& spec, const bson::CollatorPtr& default_collator) {
  if (spec.paths.size() != 1 || spec.paths[0] != "_id" || spec.kinds[0] >= FieldKind::Hashed) {
    if (spec.is_id()) fail(ErrorCode::BadValue, "the name _id_ is reserved for the index on _id");
    return;
  }
  if (spec.unique || spec.sparse || spec.background || spec.hidden || spec.partial_filter ||
      spec.expire_after_seconds) {
    fail(ErrorCode::InvalidIndexSpecificationOption, "the _id index takes no options");
  }
  if (spec.kinds[0] == FieldKind::Descending || !bson::Collator::same(spec.collator.get(), default_collator.get())) {
    fail(ErrorCode::BadValue, "the _id index is ascending, and has its collection's collation");
  }
  spec.name = "_id_";
}

std::optional<bson::Document> copy_of(std::optional<bson::DocumentView> view) {
  return view ? std::optional(bson::Document::copy_of(*view)) : std::nullopt;
}

// The tests that a filter joins with "and", each as a document of one field.
void add_conjuncts(bson::DocumentView filter, std::vector<bson::Value>& tests) {
  for (const auto [path, test] : filter) {
    if (path == "$and" && test.is_array()) {
      for (const bson::ValueView part : test.as_array()) {
        if (part.is_document()) add_conjuncts(part.as_document(), tests);
      }
    } else if (!path.starts_with('$') && test.is_document() && test.as_document().front().name.starts_with('$')) {
      for (const bson::Field comparison : test.as_document())
        tests.push_back(bson::Builder().open_document(path).add(comparison).close().finish_value());
    } else {
      tests.push_back(bson::Builder().open_document(path).add("$eq", test).close().finish_value());
    }
  }
}

std::optional<bson::Document> in_normal_form(const std::optional<bson::Document>& filter) {
  if (!filter) return std::nullopt;
  std::vector<bson::Value> tests;
  add_conjuncts(*filter, tests);
  std::ranges::sort(tests, [](bson::ValueView left, bson::ValueView right) { return bson::compare(left, right) < 0; });
  bson::Builder sorted;
  for (const bson::Value& test : tests) sorted.add_fields(test.as_document());
  return sorted.finish();
}

bool same_option(const std::optional<bson::Document>& left, const std::optional<bson::Document>& right) {
  return left && right ? bson::equal(left->as_value(), right->as_value()) : !left && !right;
}

}  // namespace

void fail_as_outdated(const IndexSpec& spec) {
  fail(ErrorCode::IllegalOperation,
       "the index {} was built with other Unicode tables or stemmers: open the store once for writing, which builds it "
       "again",
       spec.name);
}

void check_key_path(std::string_view path) try { check_field_path(path); } catch (const Error& error) {
  cannot_create(error.what());
}

std::int64_t parse_expiry(bson::ValueView seconds, ErrorCode code) {
  const std::int64_t whole = bson::truncate_to_integer(seconds).value_or(-1);
  if (whole < 0 || whole > INT32_MAX) fail(code, "expireAfterSeconds must be a number from 0 to {}", INT32_MAX);
  return whole;
}

IndexSpec IndexSpec::parse(bson::DocumentView given, const bson::CollatorPtr& default_collator,
                           bool ignore_unknown_options) {
  Arguments options(given, "an index");
  options.refuse_null({"key", "name", "v", "background", "unique", "sparse", "hidden", "prepareUnique", "dropDups",
                       "partialFilterExpression", "collation", "weights", "default_language", "language_override",
                       "textIndexVersion", "2dsphereIndexVersion", "bits"});
  const auto key = options.document("key");
  const auto name = options.string("name");
  if (!key || !name) fail(ErrorCode::FailedToParse, "an index needs a key and a name");
  if (name->empty() || name->find('\0') != std::string_view::npos) {
    cannot_create("its name is empty or has a zero byte");
  }
  if (*name == "*") fail(ErrorCode::BadValue, "an index cannot be named *, which dropIndexes reads as all of them");

  IndexSpec spec{.name = std::string(*name), .key = bson::Document::copy_of(*key)};
  parse_key(spec);
  spec.background = options.truth("background");
  spec.unique = options.truth("unique");
  spec.sparse = options.truth("sparse");
  spec.hidden = options.flag("hidden");
  spec.partial_filter = copy_of(options.document("partialFilterExpression"));
  if (given.contains("wildcardProjection") && !spec.find_field(FieldKind::Wildcard)) {
    fail(ErrorCode::BadValue, "only a wildcard index takes a wildcardProjection");
  }
  spec.wildcard_projection = copy_of(options.document("wildcardProjection"));
  if (const bson::ValueView seconds = options.any("expireAfterSeconds"); !seconds.is_missing()) {
    spec.expire_after_seconds = parse_expiry(seconds, ErrorCode::CannotCreateIndex);
  }
  const auto collation = options.document("collation");
  if (collation && collation->empty()) fail(ErrorCode::BadValue, "an index's collation cannot be empty");
  spec.collator = collation ? bson::Collator::parse(*collation) : default_collator;
  const std::int64_t version = options.integer("v").value_or(2);
  if (given.contains("v") && !bson::exact_integer(given["v"]))
    fail(ErrorCode::BadValue, "an index's version is a whole number");
  if (version != 1 && version != 2) cannot_create("the index versions are 1 and 2");
  spec.version = static_cast<int>(version);

  // MongoDB no longer acts on these either.
  options.ignore({"ns", "bucketSize"});
  options.truth("dropDups");
  spec.prepares_unique = options.truth("prepareUnique").value_or(false);
  if (const bson::ValueView engine = options.any("storageEngine"); !engine.is_missing()) {
    if (!engine.is_document() || engine.as_document().empty()) cannot_create("storageEngine must name an engine");
    check_engine_options(engine.as_document());
    spec.engine_options = bson::Document::copy_of(engine.as_document());
  }
  read_search_options(options, spec);
  if (options.truth("clustered").value_or(false)) {
    fail(ErrorCode::ClusteredIndexNotCreatable,
         "a clustered index is made with its collection, by the option clusteredIndex");
  }
  if (!ignore_unknown_options) options.finish(ErrorCode::InvalidIndexSpecificationOption);
  check_id_index(spec, default_collator);
  check_combination(spec);
  return spec;
}

IndexSpec IndexSpec::first_of(const CollectionOptions& options) {
  IndexSpec spec{.name = options.clustered_index.value_or("_id_"), .collator = options.collator};
  bson::Builder key;
  if (const std::optional<Series>& series = options.series) {
    if (series->has_sources()) key.add(series->meta_field, 1);
    key.add(series->time_field, 1);
    spec.name = fmt::format("{}_1_{}_1", series->meta_field, series->time_field);
    if (!series->has_sources()) spec.unlist();
  } else {
    key.add("_id", 1);
    spec.is_clustered = options.clustered_index.has_value();
    spec.expire_after_seconds = options.expire_after_seconds;
  }
  spec.key = key.finish();
  parse_key(spec);
  return spec;
}

void IndexSpec::unlist() {
  is_unlisted = true;
  name = "$time";
}

bson::Document IndexSpec::to_bson() const {
  bson::Builder out;
  out.add("v", version).add("key", key).add("name", name);
  if (background) out.add("background", *background);
  if (unique.value_or(false) || is_clustered) out.add("unique", true);
  if (hidden) out.add("hidden", true);
  if (partial_filter) out.add("partialFilterExpression", *partial_filter);
  if (sparse) out.add("sparse", *sparse);
  if (expire_after_seconds) out.add("expireAfterSeconds", bson::Value::narrowest(*expire_after_seconds));
  if (!engine_options.empty()) out.add("storageEngine", engine_options);
  out.add_fields(type_options);
  if (collator) out.add("collation", collator->specification());
  if (wildcard_projection) out.add("wildcardProjection", *wildcard_projection);
  if (prepares_unique) out.add("prepareUnique", true);
  if (is_clustered) out.add("clustered", true);
  return out.finish();
}

bool IndexSpec::is_identified_by(bson::ValueView name_or_key) const {
  return name_or_key.is_string() ? name == name_or_key.as_string()
                                 : !is_unlisted && bson::equal(key.as_value(), name_or_key);
}

std::optional<std::size_t> IndexSpec::find_field(FieldKind kind) const {
  const auto found = std::ranges::find(kinds, kind);
  return found == kinds.end() ? std::nullopt : std::optional<std::size_t>(found - kinds.begin());
}

bool IndexSpec::indexes_the_same_as(const IndexSpec& other) const {
  return is_identified_by(other.key.as_value()) && is_unique() == other.is_unique() &&
         is_sparse() == other.is_sparse() && bson::Collator::same(collator.get(), other.collator.get()) &&
         same_option(in_normal_form(partial_filter), in_normal_form(other.partial_filter)) &&
         same_option(wildcard_projection, other.wildcard_projection);
}

}  // namespace sheaf::query
