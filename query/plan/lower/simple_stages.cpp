// The stages that filter, order, cut or reshape one stream of documents.
#include "engine/base/fail.h"
#include "engine/bson/json.h"
#include "engine/bson/number.h"
#include "query/lang/common/arguments.h"
#include "query/lang/common/document_paths.h"
#include "query/lang/match/search_operators.h"
#include "query/plan/lower/query.h"
#include "query/plan/lower/stages.h"

namespace sheaf::query {
namespace {

using bson::DocumentView;
using bson::ValueView;

std::size_t read_amount(const StageSite& site, ErrorCode if_invalid) {
  const std::int64_t amount = bson::exact_integer(site.argument).value_or(-1);
  if (amount < 0) {
    fail(if_invalid, "{} needs a whole number from 0 up, not {}", site.name, bson::describe(site.argument));
  }
  return static_cast<std::size_t>(amount);
}

node::Unwind read_unwind(ValueView argument) {
  node::Unwind unwind;
  std::string_view path;
  if (argument.is_string()) {
    path = argument.as_string();
  } else if (!argument.is_document()) {
    fail(ErrorCode::UnwindArgumentWrongType, "$unwind needs a path or a document, not {}", bson::describe(argument));
  }
  for (const auto [name, value] : argument.is_document() ? argument.as_document() : DocumentView()) {
    if (name == "path") {
      if (!value.is_string()) fail(ErrorCode::UnwindPathNotString, "the path of $unwind must be a string");
      path = value.as_string();
    } else if (name == "preserveNullAndEmptyArrays") {
      if (!value.is_bool()) fail(ErrorCode::UnwindPreserveNotBool, "preserveNullAndEmptyArrays must be a boolean");
      unwind.preserves_empty = value.as_bool();
    } else if (name == "includeArrayIndex") {
      if (!value.is_string() || value.as_string().empty())
        fail(ErrorCode::UnwindIndexNameInvalid, "includeArrayIndex needs a name");
      if (value.as_string().starts_with('$'))
        fail(ErrorCode::UnwindIndexNameStartsWithDollar, "includeArrayIndex needs a name without $");
      unwind.position_path = checked_path(value.as_string());
    } else {
      fail(ErrorCode::UnwindUnknownOption, "$unwind has no option '{}'", name);
    }
  }
  if (path.empty()) fail(ErrorCode::UnwindMissingPath, "$unwind needs a path");
  if (!path.starts_with('$')) fail(ErrorCode::UnwindPathWithoutDollar, "the path of $unwind must start with $");
  unwind.path = checked_path(path.substr(1));
  return unwind;
}

}  // namespace

namespace stages {

void parse_match(const StageSite& site) {
  node::Search* search = site.search_before();
  const SearchPermit permit{.text = search != nullptr ? indexed_text_of(search->collection.get()) : nullptr,
                            .allows_text = search != nullptr,
                            .allows_near = false};
  Conditions conditions =
      conditions_of(parse_search_filter(site.options(ErrorCode::MatchArgumentNotDocument), site.scope(), permit));
  if (search != nullptr) search->needs_index = site.scope().known_metadata.is_from_search();
  if (!conditions.empty()) site.add(node::Match{std::move(conditions)});
}

void parse_sort(const StageSite& site) {
  const SortPattern sort = SortPattern::parse(site.options(ErrorCode::SortArgumentNotDocument));
  if (sort.empty()) fail(ErrorCode::SortEmpty, "$sort needs at least one field");
  site.scope().want_for(sort);
  site.add(node::Sort{sort});
}

void parse_skip(const StageSite& site) {
  const std::size_t count = read_amount(site, ErrorCode::SkipArgumentInvalid);
  if (count > 0) site.add(node::Skip{count});
}

void parse_limit(const StageSite& site) {
  const std::size_t count = read_amount(site, ErrorCode::LimitArgumentInvalid);
  if (count == 0) fail(ErrorCode::LimitNotPositive, "$limit must be positive");
  site.add(node::Limit{count});
}

void parse_count(const StageSite& site) {
  if (!site.argument.is_string()) fail(ErrorCode::CountNameNotString, "$count needs the name of a field");
  const std::string_view name = site.argument.as_string();
  const auto refuse_if = [&](bool is_refused, ErrorCode code) {
    if (is_refused) fail(code, "$count needs a plain field name other than _id, not '{}'", name);
  };
  refuse_if(name.empty(), ErrorCode::CountNameEmpty);
  refuse_if(name.starts_with('$'), ErrorCode::CountNameStartsWithDollar);
  refuse_if(name.find('\0') != std::string_view::npos, ErrorCode::CountNameHasZeroByte);
  refuse_if(name.find('.') != std::string_view::npos, ErrorCode::CountNameHasDot);
  refuse_if(name == "_id", ErrorCode::GroupIdRepeated);
  site.add(node::Count{.name = std::string(name)});
}

void parse_reshaping(const StageSite& site) {
  site.add(node::Project{parse_reshaping_stage({site.name, site.argument}, site.scope())});
}

void parse_unwind(const StageSite& site) { site.add(read_unwind(site.argument)); }

void parse_sample(const StageSite& site) {
  Arguments options(site.options(ErrorCode::SampleArgumentNotDocument), site.name);
  const ValueView size = options.any("size");
  options.finish(ErrorCode::SampleUnknownOption);
  if (size.is_missing()) fail(ErrorCode::SampleMissingSize, "$sample needs a size");
  if (!size.is_number()) fail(ErrorCode::SampleSizeNotNumber, "the size of $sample must be a number");
  const double approximate = bson::to_double(size);
  if (approximate <= -1) fail(ErrorCode::SampleSizeNegative, "the size of $sample cannot be negative");
  const std::int64_t count = bson::truncate_to_integer(size).value_or(approximate > 0 ? INT64_MAX : 0);
  site.add(node::Sample{static_cast<std::size_t>(count)});
}

void parse_redact(const StageSite& site) {
  const StageSite::LocalVariables verdicts(site.scope());
  site.scope().define_constant("KEEP", bson::Value(node::Redact::keep));
  site.scope().define_constant("PRUNE", bson::Value(node::Redact::prune));
  site.scope().define_constant("DESCEND", bson::Value(node::Redact::descend));
  const std::size_t current_slot = site.scope().declare("CURRENT");
  site.add(node::Redact{current_slot, parse_expression(site.argument, site.scope())});
}

}  // namespace stages

}  // namespace sheaf::query
