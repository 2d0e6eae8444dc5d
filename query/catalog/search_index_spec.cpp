#include "query/catalog/search_index_spec.h"

#include <algorithm>
#include <cmath>

#include "engine/base/fail.h"
#include "engine/bson/builder.h"
#include "engine/bson/number.h"
#include "query/lang/common/path.h"
#include "query/lang/text/indexed_text.h"

namespace sheaf::query {
namespace {

using FieldKind = IndexSpec::FieldKind;
using text::IndexedText;

constexpr std::int64_t max_weight = 99'999;

[[noreturn]] void refuse_index(std::string_view reason) {
  fail(ErrorCode::CannotCreateIndex, "cannot create the index: {}", reason);
}

bool is_direction(bson::ValueView value) { return value.is_number() && std::abs(bson::to_double(value)) == 1; }

// Takes the text fields out of the key, with a weight of 1 each.
void rewrite_text_key(IndexSpec& spec, IndexedText& indexed) {
  const std::size_t first = *spec.find_field(FieldKind::Text);
  const bool is_listed_form = spec.paths[first] == "_fts";
  if (is_listed_form && (first + 1 == spec.paths.size() || spec.paths[first + 1] != "_ftsx"))
    refuse_index("_ftsx must follow _fts");

  IndexSpec rewritten;
  bson::Builder key;
  const auto add = [&](std::string_view path, bson::ValueView value, FieldKind kind) {
    key.add(path, value);
    rewritten.paths.emplace_back(path);
    rewritten.kinds.push_back(kind);
  };
  std::size_t at = 0;
  for (const auto [path, value] : spec.key) {
    if (at == first) {
      add("_fts", value, FieldKind::Text);
      add("_ftsx", bson::Value(1), FieldKind::Text);
    }
    const FieldKind kind = spec.kinds[at++];
    if (is_listed_form && (at == first + 1 || at == first + 2)) continue;
    if (path == "_fts" || path == "_ftsx") refuse_index("a text index reserves the names _fts and _ftsx");
    if (kind != FieldKind::Text && !is_direction(value)) refuse_index("the other fields of a text index take 1 or -1");
    if (kind == FieldKind::Text && rewritten.kinds.back() != FieldKind::Text)
      refuse_index("its text fields must stand together");
    if (kind == FieldKind::Text) {
      indexed.weights.emplace(path, 1);
    } else {
      add(path, value, kind);
    }
  }
  spec.key = key.finish();
  spec.paths = std::move(rewritten.paths);
  spec.kinds = std::move(rewritten.kinds);
}

void read_weights(bson::ValueView weights, IndexedText& indexed) {
  if (weights.is_string() && weights.as_string() == IndexedText::every_field) {
    indexed.weights.emplace(IndexedText::every_field, 1);
  } else if (weights.is_document()) {
    for (const auto [path, given] : weights.as_document()) {
      const std::int64_t weight = bson::truncate_to_integer(given).value_or(0);
      if (weight < 1 || weight > max_weight)
        refuse_index(fmt::format("the weight of '{}' must be a number from 1 to {}", path, max_weight));
      if (path != IndexedText::every_field) check_key_path(path);
      indexed.weights[std::string(path)] = static_cast<std::int32_t>(weight);
    }
  } else if (!weights.is_missing()) {
    refuse_index("weights must be a document");
  }
  if (indexed.weights.empty()) refuse_index("a text index needs a field");
}

void read_text_options(Arguments& options, IndexSpec& spec) {
  IndexedText indexed;
  rewrite_text_key(spec, indexed);
  read_weights(options.any("weights"), indexed);
  indexed.default_language = options.string("default_language").value_or("english");
  if (text::Language::find(indexed.default_language) == nullptr)
    refuse_index(fmt::format("there is no language '{}'", indexed.default_language));
  const std::string_view field = options.string("language_override").value_or("language");
  if (field.empty() || field.starts_with('$') || !PathView(field).is_last())
    refuse_index("language_override is the name of a field");
  indexed.language_field = field;

  const std::int64_t version = options.integer("textIndexVersion").value_or(3);
  if (version == 1 || version == 2)
    fail(ErrorCode::NotImplemented, "Sheaf does not support textIndexVersion {}: leave it out", version);
  if (version != 3) refuse_index("textIndexVersion must be 3");

  bson::Builder listed;
  listed.open_document("weights");
  for (const auto& [path, weight] : indexed.weights) listed.add(path, weight);
  listed.close().add("default_language", indexed.default_language).add("language_override", field);
  spec.type_options = listed.add("textIndexVersion", 3).finish();
  spec.text = std::make_shared<const IndexedText>(std::move(indexed));
}

// These tune MongoDB's cells, and are only listed.
void read_sphere_options(Arguments& options, IndexSpec& spec) {
  const std::int64_t version = options.integer("2dsphereIndexVersion").value_or(3);
  if (version < 1 || version > 3) refuse_index("2dsphereIndexVersion must be 1, 2 or 3");
  bson::Builder listed;
  listed.add("2dsphereIndexVersion", bson::Value::narrowest(version));
  for (const std::string_view name : {"coarsestIndexedLevel", "finestIndexedLevel"}) {
    if (const auto level = options.integer(name)) listed.add(name, bson::Value::narrowest(*level));
  }
  spec.type_options = listed.finish();
}

void read_plane_options(Arguments& options, IndexSpec& spec) {
  if (std::ranges::count(spec.kinds, FieldKind::Plane) > 1)
    fail(ErrorCode::SeveralFlatFields, "only one field can be 2d");
  if (spec.kinds[0] != FieldKind::Plane)
    fail(ErrorCode::FlatFieldNotFirst, "a 2d field must be the first of its index");
  bson::Builder listed;
  if (const auto bits = options.integer("bits")) {
    if (*bits < 1 || *bits > 32) fail(ErrorCode::InvalidOptions, "bits must be from 1 to 32");
    listed.add("bits", bson::Value::narrowest(*bits));
  }
  for (const std::string_view name : {"min", "max"}) {
    const bson::ValueView bound = options.any(name);
    if (!bound.is_missing() && !bound.is_number())
      fail(ErrorCode::TypeMismatch, "the {} of an index must be a number", name);
    if (bound.is_number()) listed.add(name, bson::to_double(bound));
  }
  spec.type_options = listed.finish();
  const auto [low, high] = plane_bounds(spec);
  if (!std::isfinite(high - low) || low >= high)
    fail(ErrorCode::InvalidOptions, "a 2d index needs a finite min below its max");
}

}  // namespace

void read_search_options(Arguments& options, IndexSpec& spec) {
  const auto is_special = [](FieldKind kind) { return kind >= FieldKind::Hashed; };
  const FieldKind type = std::ranges::max(spec.kinds);
  if (type >= FieldKind::Text &&
      std::ranges::count_if(spec.kinds, is_special) != std::ranges::count(spec.kinds, type)) {
    refuse_index("it can have only one type beside ordinary fields");
  }
  if (type == FieldKind::Text) read_text_options(options, spec);
  if (type == FieldKind::Sphere) read_sphere_options(options, spec);
  if (type == FieldKind::Plane) read_plane_options(options, spec);
  if ((type == FieldKind::Text || type == FieldKind::Plane) && spec.collator) {
    refuse_index("a text or a 2d index needs the collation {locale: 'simple'}");
  }
  // What is left are options of other types of index.
  if (const bson::ValueView weights = options.any("weights"); !weights.is_missing()) {
    if (!weights.is_string() && !weights.is_container()) fail(ErrorCode::TypeMismatch, "weights must be a document");
    refuse_index("only a text index takes weights");
  }
  for (const std::string_view name : {"default_language", "language_override"}) options.string(name);
  for (const std::string_view name : {"textIndexVersion", "2dsphereIndexVersion", "coarsestIndexedLevel",
                                      "finestIndexedLevel", "bits", "min", "max"}) {
    options.integer(name);
  }
}

std::pair<double, double> plane_bounds(const IndexSpec& spec) {
  const bson::ValueView low = spec.type_options["min"];
  const bson::ValueView high = spec.type_options["max"];
  return {low.is_missing() ? -180 : low.as_double(), high.is_missing() ? 180 : high.as_double()};
}

}  // namespace sheaf::query
