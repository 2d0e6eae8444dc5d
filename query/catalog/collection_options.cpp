#include "query/catalog/collection_options.h"

#include <algorithm>
#include <span>

#include "engine/base/fail.h"
#include "engine/bson/builder.h"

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
  if (capped && !bytes) fail(ErrorCode::InvalidOptions, "a capped collection needs a size");
  if (!capped && (bytes || documents)) fail(ErrorCode::InvalidOptions, "size and max need capped: true");
  if (!capped) return std::nullopt;
  return {{.bytes = checked_cap_bytes(*bytes), .documents = documents ? checked_cap_documents(*documents) : 0}};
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
  return options;
}

void CollectionOptions::modify(Arguments& arguments) {
  if (read_validation(arguments, *this)) {
    if (view) fail(ErrorCode::InvalidOptions, "a view cannot have a validator");
    validation_level = validation_level.value_or(ValidationLevel::Strict);
    validation_action = validation_action.value_or(ValidationAction::Error);
  }

  const auto bytes = arguments.integer("cappedSize");
  const auto documents = arguments.integer("cappedMax");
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
}

bson::Document CollectionOptions::to_bson() const {
  bson::Builder out;
  if (cap) out.add("capped", true).add("size", bson::Value::narrowest(cap->bytes));
  if (cap && cap->documents > 0) out.add("max", bson::Value::narrowest(cap->documents));
  if (keeps_images) out.open_document("changeStreamPreAndPostImages").add("enabled", true).close();
  if (!validator.empty()) out.add("validator", validator);
  if (validation_level) out.add("validationLevel", level_names[static_cast<int>(*validation_level)]);
  if (validation_action) out.add("validationAction", action_names[static_cast<int>(*validation_action)]);
  if (view) out.add("viewOn", view->source).add("pipeline", view->pipeline);
  if (collator) out.add("collation", collator->specification());
  return out.finish();
}

}  // namespace sheaf::query
