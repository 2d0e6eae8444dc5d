#include <random>
#include <set>

#include "engine/base/fail.h"
#include "engine/base/random.h"
#include "engine/bson/json.h"
#include "engine/bson/number.h"
#include "query/exec/basic_stages.h"
#include "query/lang/common/document_paths.h"
#include "query/lang/expr/expression.h"
#include "query/pipeline/needed_fields.h"
#include "query/pipeline/stages.h"
#include "query/pipeline/unwind.h"

// The stages that filter, order, cut or reshape one stream of documents.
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

// For a reshaping stage that has been compiled, and so is known to be valid.
FieldTest fields_kept_by(std::string_view stage, ValueView argument) {
  if (stage == "$replaceRoot" || stage == "$replaceWith") return {};
  if (argument.is_string()) return all_fields_but({argument.as_string()});
  std::vector<std::string_view> changed;
  std::set<std::string, std::less<>> included;
  bool only_excludes = true;
  for (const auto [path, value] : argument.as_document()) {
    const bool is_flag = stage == "$project" && (value.is_number() || value.is_bool());
    if (is_flag && value.is_truthy() && PathView(path).is_last()) {
      included.emplace(path);
    } else {
      changed.push_back(stage == "$unset" ? value.as_string() : path);
    }
    only_excludes = only_excludes && is_flag && !value.is_truthy();
  }
  FieldTest is_unchanged = all_fields_but(changed);
  if (stage != "$project" || only_excludes) return is_unchanged;
  if (is_unchanged("_id")) included.emplace("_id");
  return [included = std::move(included)](std::string_view field) { return included.contains(field); };
}

class UnwindStage final : public Stage {
 public:
  UnwindStage(const Unwind& unwind, Run& run, StagePtr input)
      : unwind_(unwind), context_(run.context), input_(std::move(input)), writer_(unwind) {}

  Output next() override {
    context_.interrupt().poll();
    while (element_ == bson::ArrayView::Iterator()) {
      const Output document = input_->next();
      if (!document) return std::nullopt;
      document_ = *document;
      const ValueView value = value_at(document_, PathView(unwind_.path));
      if (value.is_array()) {
        element_ = value.as_array().begin();
        position_ = 0;
        if (value.as_array().empty() && unwind_.preserves_empty) return writer_.with_element(document_, {}, {});
      } else if (!value.is_nullish() || unwind_.preserves_empty) {
        return writer_.with_position(document_, {});
      }
    }
    const ValueView element = *element_;
    ++element_;
    return writer_.with_element(document_, element, position_++);
  }

 private:
  const Unwind& unwind_;
  Context& context_;
  StagePtr input_;
  Unwind::Writer writer_;
  DocumentView document_;
  bson::ArrayView::Iterator element_;
  std::int64_t position_ = 0;
};

// The first documents in a random order: the sort keeps no more than that.
StagePtr open_sample(Context& context, StagePtr input, std::size_t size) {
  const auto random_key = [generator = std::mt19937_64(random_bits())](DocumentView) mutable {
    std::string key;
    append_big_endian(key, generator());
    return key;
  };
  return make_keyed_sort_stage(context, std::move(input), random_key, size);
}

class RedactStage final : public Stage {
 public:
  static constexpr std::string_view keep = "keep", prune = "prune", descend = "descend";

  // The expression sees each level as $$CURRENT, and so through its field paths. $$ROOT stays the whole document.
  struct Rule {
    std::size_t current_slot;
    ExpressionPtr expression;
  };

  RedactStage(const Rule& rule, Run& run, StagePtr input)
      : rule_(rule), environment_(run.context.environment), input_(std::move(input)) {}

  Output next() override {
    while (const Output document = input_->next()) {
      root_ = *document;
      const std::string_view verdict = judge(root_);
      if (verdict == prune) continue;
      if (verdict == keep) return document;
      output_.reset();
      add_members(*document);
      return output_.finish_view();
    }
    return std::nullopt;
  }

 private:
  std::string_view judge(DocumentView level) {
    environment_.interrupt->poll();
    environment_.bind(rule_.current_slot, bson::Value::borrow(level.as_value()));
    const bson::Value result = rule_.expression->evaluate(root_, environment_);
    for (const std::string_view verdict : {keep, prune, descend}) {
      if (result.is_string() && result.as_string() == verdict) return verdict;
    }
    fail(ErrorCode{17053}, "$redact needs $$KEEP, $$PRUNE or $$DESCEND, not {}", bson::describe(result));
  }

  void add_members(DocumentView container) {
    for (const auto [name, value] : container) {
      const std::string_view verdict = value.is_document() ? judge(value.as_document())
                                       : value.is_array()  ? descend
                                                           : keep;
      if (verdict == keep) output_.add(name, value);
      if (verdict != descend) continue;
      output_.open(name, value.type());
      add_members(value.as_document());
      output_.close();
    }
  }

  const Rule& rule_;
  Environment& environment_;
  StagePtr input_;
  DocumentView root_;
  bson::Builder output_;
};

}  // namespace

Unwind Unwind::parse(ValueView argument) {
  Unwind unwind;
  std::string_view path;
  if (argument.is_string()) {
    path = argument.as_string();
  } else if (!argument.is_document()) {
    fail(ErrorCode{15981}, "$unwind needs a path or a document, not {}", bson::describe(argument));
  }
  for (const auto [name, value] : argument.is_document() ? argument.as_document() : DocumentView()) {
    if (name == "path") {
      if (!value.is_string()) fail(ErrorCode{28808}, "the path of $unwind must be a string");
      path = value.as_string();
    } else if (name == "preserveNullAndEmptyArrays") {
      if (!value.is_bool()) fail(ErrorCode{28809}, "preserveNullAndEmptyArrays must be a boolean");
      unwind.preserves_empty = value.as_bool();
    } else if (name == "includeArrayIndex") {
      if (!value.is_string() || value.as_string().empty()) fail(ErrorCode{28810}, "includeArrayIndex needs a name");
      if (value.as_string().starts_with('$')) fail(ErrorCode{28822}, "includeArrayIndex needs a name without $");
      unwind.position_path = checked_path(value.as_string());
    } else {
      fail(ErrorCode{28811}, "$unwind has no option '{}'", name);
    }
  }
  if (path.empty()) fail(ErrorCode{28812}, "$unwind needs a path");
  if (!path.starts_with('$')) fail(ErrorCode{28818}, "the path of $unwind must start with $");
  unwind.path = checked_path(path.substr(1));
  return unwind;
}

Step::Effect Unwind::effect() const {
  Step::Effect effect{.keeps = all_fields_but({path, position_path}), .fields = FieldUse::passing({path})};
  if (!position_path.empty()) effect.fields.overwrites.push_back(position_path);
  return effect;
}

DocumentView Unwind::Writer::with_element(DocumentView document, ValueView element,
                                          std::optional<std::int64_t> position) {
  return with_position(with_value_at(document, unwind_.path, element, with_element_), position);
}

DocumentView Unwind::Writer::with_position(DocumentView document, std::optional<std::int64_t> position) {
  if (unwind_.position_path.empty()) return document;
  const bson::Value value = position ? bson::Value(*position) : bson::Value::null();
  return with_value_at(document, unwind_.position_path, value, with_position_);
}

namespace stages {

void parse_match(const StageSite& site) {
  Filter filter = Filter::parse(site.options(ErrorCode{15959}), site.scope());
  Step::Effect effect{.fields = FieldUse::passing(paths_tested_by(filter))};
  site.add(std::move(filter), std::move(effect));
}

void parse_sort(const StageSite& site) {
  const SortPattern sort = SortPattern::parse(site.options(ErrorCode{15973}));
  if (sort.empty()) fail(ErrorCode{15976}, "$sort needs at least one field");
  site.add(sort, {.fields = FieldUse::passing(sort.paths())});
}

void parse_skip(const StageSite& site) {
  const std::size_t count = read_amount(site, ErrorCode{5107200});
  if (count > 0) site.add(Step::Skip{count}, {.fields = FieldUse::passing()});
}

void parse_limit(const StageSite& site) {
  const std::size_t count = read_amount(site, ErrorCode{5107201});
  if (count == 0) fail(ErrorCode{15958}, "$limit must be positive");
  site.add(Step::Limit{count}, {.fields = FieldUse::passing()});
}

void parse_count(const StageSite& site) {
  if (!site.argument.is_string()) fail(ErrorCode{40156}, "$count needs the name of a field");
  const std::string_view name = site.argument.as_string();
  const auto refuse_if = [&](bool is_refused, int code) {
    if (is_refused) fail(ErrorCode{code}, "$count needs a plain field name other than _id, not '{}'", name);
  };
  refuse_if(name.empty(), 40157);
  refuse_if(name.starts_with('$'), 40158);
  refuse_if(name.find('\0') != std::string_view::npos, 40159);
  refuse_if(name.find('.') != std::string_view::npos, 40160);
  refuse_if(name == "_id", 15948);
  site.add(Step::Count{.name = std::string(name)}, {.fields = FieldUse::only()});
}

void parse_reshaping(const StageSite& site) {
  const ProjectionPtr projection = parse_reshaping_stage({site.name, site.argument}, site.scope());
  site.add(
      Step::Transform([projection](Run& run, StagePtr input) {
        return make_projection_stage(run.context, std::move(input), projection);
      }),
      {.is_one_to_one = true, .keeps = fields_kept_by(site.name, site.argument), .fields = projection->field_use()});
}

void parse_unwind(const StageSite& site) {
  const Unwind unwind = Unwind::parse(site.argument);
  Step::Effect effect = unwind.effect();
  effect.is_one_to_many = unwind.preserves_empty;
  site.add_stage<UnwindStage>(unwind, std::move(effect));
}

void parse_sample(const StageSite& site) {
  Arguments options(site.options(ErrorCode{28745}), site.name);
  const ValueView size = options.any("size");
  options.finish(ErrorCode{28748});
  if (size.is_missing()) fail(ErrorCode{28749}, "$sample needs a size");
  if (!size.is_number()) fail(ErrorCode{28746}, "the size of $sample must be a number");
  const double approximate = bson::to_double(size);
  if (approximate <= -1) fail(ErrorCode{28747}, "the size of $sample cannot be negative");
  const std::int64_t count = bson::truncate_to_integer(size).value_or(approximate > 0 ? INT64_MAX : 0);
  site.add(
      Step::Transform([count](Run& run, StagePtr input) { return open_sample(run.context, std::move(input), count); }),
      {.fields = FieldUse::passing()});
}

void parse_redact(const StageSite& site) {
  const StageSite::Variables verdicts(site.scope());
  site.scope().define_constant("KEEP", bson::Value(RedactStage::keep));
  site.scope().define_constant("PRUNE", bson::Value(RedactStage::prune));
  site.scope().define_constant("DESCEND", bson::Value(RedactStage::descend));
  const std::size_t current_slot = site.scope().declare("CURRENT");
  site.add_stage<RedactStage>(RedactStage::Rule{current_slot, parse_expression(site.argument, site.scope())});
}

}  // namespace stages
}  // namespace sheaf::query
