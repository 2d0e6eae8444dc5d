#include "query/catalog/collection_options.h"

#include <algorithm>
#include <span>

#include "engine/base/fail.h"
#include "engine/bson/builder.h"
#include "engine/bson/order.h"
#include "query/catalog/engine_options.h"
#include "query/catalog/index_spec.h"

namespace sheaf::query {
namespace {

// In the order of the enumerators.
constexpr std::string_view level_names[] = {"off", "strict", "moderate"};
constexpr std::string_view action_names[] = {"error", "warn"};

constexpr std::int64_t max_cap_bytes = std::int64_t{1} << 50;

template <class Enumeration>
bool read_choice(Arguments& arguments, std::string_view option, std::span<const std::string_view> names,
                 std::optional<Enumeration>& choice) {
  const auto word = arguments.string(option);
  if (!word) return false;
  const auto found = std::ranges::find(names, *word);
  if (found == names.end()) fail(ErrorCode::BadValue, "'{}' is not a {}", *word, option);
  choice = static_cast<Enumeration>(found - names.begin());
  return true;
}

// Whether any was given.
bool read_validation(Arguments& arguments, CollectionOptions& options) {
  const auto validator = arguments.document("validator");
  if (validator) options.validator = bson::Document::copy_of(*validator);
  const bool level = read_choice(arguments, "validationLevel", level_names, options.validation_level);
  const bool action = read_choice(arguments, "validationAction", action_names, options.validation_action);
  return validator || level || action;
}

void read_images(Arguments& arguments, CollectionOptions& options) {
  constexpr std::string_view name = "changeStreamPreAndPostImages";
  const auto given = arguments.document(name);
  if (!given) return;
  Arguments fields(*given, name);
  options.keeps_images = fields.required("enabled", &Arguments::boolean);
  fields.finish();
  if (options.view && options.keeps_images) fail(ErrorCode::InvalidOptions, "a view cannot have {}", name);
}

std::int64_t checked_cap_bytes(std::int64_t bytes) {
  if (bytes < 1 || bytes > max_cap_bytes) fail(ErrorCode::BadValue, "a capped size is from 1 byte to 1 PiB");
  return bytes;
}

std::int64_t checked_cap_documents(std::int64_t documents) {
  if (documents > INT32_MAX) fail(ErrorCode::BadValue, "a capped collection's max must be below 2^31");
  return documents > 0 ? documents : INT32_MAX;
}

std::string checked_view_source(std::string_view source) {
  if (source.empty()) fail(ErrorCode::BadValue, "viewOn cannot be empty");
  return std::string(source);
}

std::optional<CollectionOptions::Cap> read_cap(Arguments& arguments) {
  const bool capped = arguments.truth("capped").value_or(false);
  const auto bytes = arguments.integer("size");
  const auto documents = arguments.integer("max");
  if (bytes) checked_cap_bytes(*bytes);
  if (capped && !bytes) fail(ErrorCode::InvalidOptions, "a capped collection needs a size");
  if (!capped && (bytes || documents)) fail(ErrorCode::InvalidOptions, "size and max need capped: true");
  if (!capped) return std::nullopt;
  return {{.bytes = checked_cap_bytes(*bytes), .documents = documents ? checked_cap_documents(*documents) : 0}};
}

std::optional<std::string> read_clustered_index(Arguments& arguments) {
  const bson::ValueView given = arguments.any("clusteredIndex");
  if (given.is_missing() || (given.is_bool() && !given.as_bool())) return std::nullopt;
  if (!given.is_document() && !given.is_bool() && !given.is_number())
    fail(ErrorCode::TypeMismatch, "clusteredIndex must be a document");
  if (!given.is_document())
    fail(ErrorCode::ClusteredIndexNotDocument, "clusteredIndex is {{key: {{_id: 1}}, unique: true}}");
  Arguments fields(given.as_document(), "clusteredIndex");
  const bson::DocumentView key = fields.required("key", &Arguments::document);
  const bool is_unique = fields.required("unique", &Arguments::truth);
  const std::string_view name = fields.string("name").value_or("_id_");
  const std::int64_t version = fields.integer("v").value_or(2);
  fields.finish();
  if (!bson::equal(key.as_value(), bson::Builder().add("_id", 1).finish_value())) {
    fail(ErrorCode::InvalidIndexSpecificationOption, "the key of a clustered index is {{_id: 1}}");
  }
  if (!is_unique) fail(ErrorCode::ClusteredIndexNotUnique, "a clustered index must be unique");
  if (version != 2) fail(ErrorCode::ClusteredIndexVersionInvalid, "a clustered index has the version 2");
  if (name.empty() || name.find('\0') != std::string_view::npos)
    fail(ErrorCode::CannotCreateIndex, "an index's name cannot be empty or have a zero byte");
  return std::string(name);
}

void read_collection_expiry(bson::ValueView seconds, CollectionOptions& options) {
  if (seconds.is_missing()) return;
  if (!seconds.is_number()) fail(ErrorCode::TypeMismatch, "expireAfterSeconds must be a number");
  if (!options.series && !options.clustered_index) {
    fail(ErrorCode::InvalidOptions,
         "expireAfterSeconds is for a time series or a clustered collection: others take a TTL index");
  }
  options.expire_after_seconds = parse_expiry(seconds, ErrorCode::InvalidOptions);
}

bson::Document read_engine_options(Arguments& arguments) {
  bson::Builder given;
  if (const auto engine = arguments.document("storageEngine"); engine && !engine->empty()) {
    check_engine_options(*engine);
    given.add("storageEngine", *engine);
  }
  if (const auto defaults = arguments.document("indexOptionDefaults"); defaults && !defaults->empty()) {
    Arguments fields(*defaults, "indexOptionDefaults");
    check_engine_options(fields.document_or_empty("storageEngine"));
    fields.finish();
    given.add("indexOptionDefaults", *defaults);
  }
  return given.finish();
}

void check_kind_of_collection(const CollectionOptions& options, bool validates) {
  if (options.series && (options.cap || options.view || options.clustered_index || options.keeps_images || validates)) {
    fail(ErrorCode::InvalidOptions,
         "a time series cannot be capped, clustered or a view, and has no validator and no images for change streams");
  }
  if (options.clustered_index && options.view) fail(ErrorCode::ClusteredView, "a view cannot be clustered");
  if (options.clustered_index && options.cap)
    fail(ErrorCode::InvalidOptions, "a clustered collection cannot be capped");
}

}  // namespace

CollectionOptions CollectionOptions::parse(Arguments& arguments) {
  CollectionOptions options{.cap = read_cap(arguments)};
  const bool validates = read_validation(arguments, options);
  if (const auto collation = arguments.document("collation")) {
    options.collator = bson::Collator::parse(*collation);
  }
  const auto source = arguments.string("viewOn");
  const auto pipeline = arguments.array("pipeline");
  if (pipeline && !source) fail(ErrorCode::InvalidOptions, "a pipeline needs viewOn");
  if (source) {
    if (options.cap || validates) fail(ErrorCode::InvalidOptions, "a view cannot be capped or have a validator");
    options.view = {.source = checked_view_source(*source),
                    .pipeline = bson::Value::copy_of(pipeline.value_or(bson::ArrayView()).as_value())};
  }
  read_images(arguments, options);
  if (const auto series = arguments.document("timeseries")) options.series = Series::parse(*series);
  options.clustered_index = read_clustered_index(arguments);
  if (const bson::ValueView expiry = arguments.any("expireAfterSeconds"); !expiry.is_nullish())
    read_collection_expiry(expiry, options);
  options.engine_options = read_engine_options(arguments);
  check_kind_of_collection(options, validates);
  return options;
}

void CollectionOptions::modify(Arguments& arguments) {
  const bool validates = read_validation(arguments, *this);
  if (validates) {
    if (view) fail(ErrorCode::InvalidOptions, "a view cannot have a validator");
    validation_level = validation_level.value_or(ValidationLevel::Strict);
    validation_action = validation_action.value_or(ValidationAction::Error);
  }

  const auto bytes = arguments.integer("cappedSize");
  const auto documents = arguments.integer("cappedMax");
  if (bytes) checked_cap_bytes(*bytes);
  if ((bytes || documents) && !cap) {
    fail(ErrorCode::InvalidOptions, "cappedSize and cappedMax need a capped collection");
  }
  if (bytes) cap->bytes = checked_cap_bytes(*bytes);
  if (documents) cap->documents = checked_cap_documents(*documents);

  const auto source = arguments.string("viewOn");
  const auto pipeline = arguments.array("pipeline");
  if ((source || pipeline) && !view) fail(ErrorCode::InvalidOptions, "viewOn and pipeline need a view");
  if (source) view->source = checked_view_source(*source);
  if (pipeline) view->pipeline = bson::Value::copy_of(pipeline->as_value());
  read_images(arguments, *this);

  if (const auto bucketing = arguments.document("timeseries")) {
    if (!series) fail(ErrorCode::InvalidOptions, "the option timeseries needs a time series");
    series->modify(*bucketing);
  }
  const bson::ValueView expiry = arguments.any("expireAfterSeconds");
  if (expiry.is_string()) {
    if (expiry.as_string() != "off" || (!series && !clustered_index)) {
      fail(ErrorCode::InvalidOptions,
           "expireAfterSeconds is a number or 'off', for a time series or a clustered collection");
    }
    expire_after_seconds.reset();
  } else {
    read_collection_expiry(expiry, *this);
  }
  check_kind_of_collection(*this, validates);
}

bson::Document CollectionOptions::to_bson() const {
  bson::Builder out;
  if (cap) out.add("capped", true).add("size", bson::Value::narrowest(cap->bytes));
  if (cap && cap->documents > 0) out.add("max", bson::Value::narrowest(cap->documents));
  if (keeps_images) out.open_document("changeStreamPreAndPostImages").add("enabled", true).close();
  out.add_fields(engine_options);
  if (!validator.empty()) out.add("validator", validator);
  if (validation_level) out.add("validationLevel", level_names[static_cast<int>(*validation_level)]);
  if (validation_action) out.add("validationAction", action_names[static_cast<int>(*validation_action)]);
  if (view) out.add("viewOn", view->source).add("pipeline", view->pipeline);
  if (collator) out.add("collation", collator->specification());
  if (clustered_index) {
    out.open_document("clusteredIndex").add("v", 2).open_document("key").add("_id", 1).close();
    out.add("name", *clustered_index).add("unique", true).close();
  }
  if (expire_after_seconds) out.add("expireAfterSeconds", *expire_after_seconds);
  if (series) out.add("timeseries", series->to_bson());
  return out.finish();
}

}  // namespace sheaf::query
