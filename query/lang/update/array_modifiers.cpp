#include <algorithm>
#include <numeric>
#include <span>
#include <vector>

#include "engine/base/fail.h"
#include "engine/bson/builder.h"
#include "engine/bson/json.h"
#include "engine/bson/number.h"
#include "query/lang/common/path.h"
#include "query/lang/match/matcher.h"
#include "query/lang/match/parser.h"
#include "query/lang/match/test.h"
#include "query/lang/update/modifier.h"

namespace sheaf::query {
namespace {

using bson::ArrayView;
using bson::Builder;
using bson::Type;
using bson::Value;
using bson::ValueView;
using Elements = std::vector<ValueView>;

Elements elements_of(ArrayView array) { return {array.begin(), array.end()}; }

// The leading elements that stand where they do in `old`, which may be missing, are copied in bulk.
Value make_array(std::span<const ValueView> elements, ValueView old) {
  const ArrayView old_array = old.is_missing() ? ArrayView() : old.as_array();
  const auto is_same = [](ValueView left, ValueView right) { return left.bytes().data() == right.bytes().data(); };
  const auto moved = std::mismatch(elements.begin(), elements.end(), old_array.begin(), old_array.end(), is_same).first;

  Builder array(Type::Array);
  if (moved != elements.begin()) {
    const std::string_view last = moved[-1].bytes();
    array.add_encoded({old.bytes().data() + sizeof(std::uint32_t), last.data() + last.size()},
                      static_cast<std::int32_t>(moved - elements.begin()));
  }
  for (const ValueView element : std::span(moved, elements.end())) array.push(element);
  return array.finish_value();
}

class ArrayModifier : public UpdateModifier {
 protected:
  explicit ArrayModifier(const ModifierUse& use) : UpdateModifier(use.path), name_(use.name) {}

  // A missing field counts as an empty array.
  ArrayView array_in(ValueView current, ErrorCode if_no_array = ErrorCode::BadValue) const {
    if (current.is_missing()) return {};
    if (!current.is_array()) {
      fail(if_no_array, "{} needs an array, but '{}' is of type {}", name_, path(), bson::type_name(current.type()));
    }
    return current.as_array();
  }

 private:
  std::string_view name_;
};

// The $sort of a $push. Unlike a query's sort, it takes an array as one value.
class ElementOrder {
 public:
  explicit ElementOrder(ValueView specification) {
    if (!specification.is_document()) {
      keys_.push_back({{}, is_descending(specification)});
      return;
    }
    for (const auto [path, direction] : specification.as_document()) {
      if (path.empty() || path.front() == '.' || path.back() == '.' || path.find("..") != std::string_view::npos) {
        fail(ErrorCode::BadValue, "the $sort path '{}' has an empty part", path);
      }
      keys_.push_back({path, is_descending(direction)});
    }
    if (keys_.empty()) fail(ErrorCode::BadValue, "$sort needs at least one field");
  }

  void sort(Elements& elements, Environment& environment) const {
    std::ranges::stable_sort(elements, [&](ValueView left, ValueView right) {
      for (const auto& [path, descending] : keys_) {
        environment.interrupt->poll();
        const int order = bson::compare(key_of(left, path), key_of(right, path), environment.collator);
        if (order != 0) return descending ? order > 0 : order < 0;
      }
      return false;
    });
  }

 private:
  struct Key {
    std::string_view path;  // The path is empty to sort by the element itself.
    bool descending;
  };

  static bool is_descending(ValueView direction) {
    const std::int64_t sign = bson::exact_integer(direction).value_or(0);
    if (sign != 1 && sign != -1) fail(ErrorCode::BadValue, "a direction of $sort must be 1 or -1");
    return sign < 0;
  }

  static ValueView key_of(ValueView value, std::string_view path) {
    if (path.empty()) return value;
    if (!value.is_document()) return bson::null;
    for (PathView rest(path); value.is_container(); rest = rest.tail()) {
      value = value.as_document()[rest.head()];
      if (rest.is_last()) return value.is_missing() ? bson::null : value;
    }
    return bson::null;
  }

  std::vector<Key> keys_;
};

class Push final : public ArrayModifier {
 public:
  explicit Push(const ModifierUse& use) : ArrayModifier(use) {
    if (!use.argument.is_document() || !use.argument.as_document().contains("$each")) {
      added_ = {use.argument};
      return;
    }
    std::vector<std::string_view> seen;
    for (const bson::Field option : use.argument.as_document()) {
      if (std::ranges::count(seen, option.name) != 0) fail(ErrorCode::BadValue, "$push has {} twice", option.name);
      seen.push_back(option.name);
      parse_option(option);
    }
  }

  Change apply(ValueView current, const UpdateContext& context) const override {
    Elements elements = elements_of(array_in(current));
    const auto old_size = std::ssize(elements);
    const std::int64_t position = position_.value_or(old_size);
    const std::int64_t before = std::clamp<std::int64_t>(position < 0 ? old_size + position : position, 0, old_size);
    elements.insert(elements.begin() + before, added_.begin(), added_.end());
    if (order_) order_->sort(elements, context.environment);

    const std::int64_t size = std::ssize(elements);
    const std::int64_t slice = std::clamp(slice_.value_or(size), -size, size);
    const std::span kept = slice < 0 ? std::span(elements).last(-slice) : std::span(elements).first(slice);
    // Adding or sorting counts as a change, whatever comes of it.
    const bool is_untouched = added_.empty() && kept.size() == elements.size() && (!order_ || elements.empty());
    return is_untouched && !current.is_missing() ? Change() : make_array(kept, current);
  }

  bool appends() const override { return !position_ && !order_; }

 private:
  void parse_option(bson::Field option) {
    const auto [name, value] = option;
    if (name == "$each") {
      if (!value.is_array()) fail(ErrorCode::BadValue, "$each needs an array");
      added_ = elements_of(value.as_array());
    } else if (name == "$position" || name == "$slice") {
      const std::optional<std::int64_t> number = bson::exact_integer(value);
      if (!number) fail(ErrorCode::BadValue, "{} needs a whole number, not {}", name, bson::describe(value));
      (name == "$slice" ? slice_ : position_) = number;
    } else if (name == "$sort") {
      order_.emplace(value);
    } else {
      fail(ErrorCode::BadValue, "$push takes $each, $position, $sort and $slice, not '{}'", name);
    }
  }

  Elements added_;
  std::optional<std::int64_t> position_;
  std::optional<ElementOrder> order_;
  std::optional<std::int64_t> slice_;
};

class AddToSet final : public ArrayModifier {
 public:
  explicit AddToSet(const ModifierUse& use) : ArrayModifier(use), candidates_(parse_candidates(use.argument)) {
    const bson::Collator* collator = use.scope.collator.get();
    const auto candidate = [&](std::size_t position) { return candidates_[position]; };
    const auto equal = [&](ValueView left, ValueView right) { return bson::equal(left, right, collator); };
    distinct_.resize(candidates_.size());
    std::iota(distinct_.begin(), distinct_.end(), 0);
    std::ranges::stable_sort(distinct_, ValueLess{collator}, candidate);
    distinct_.erase(std::ranges::unique(distinct_, equal, candidate).begin(), distinct_.end());
  }

  Change apply(ValueView current, const UpdateContext& context) const override {
    const ValueLess less{context.environment.collator};
    const auto candidate = [&](std::size_t position) { return candidates_[position]; };
    std::vector<bool> is_new(candidates_.size());
    for (const std::size_t position : distinct_) is_new[position] = true;

    Elements elements = elements_of(array_in(current));
    for (const ValueView element : elements) {
      const auto found = std::ranges::lower_bound(distinct_, element, less, candidate);
      if (found != distinct_.end() && !less(element, candidate(*found))) is_new[*found] = false;
    }
    const std::size_t old_size = elements.size();
    for (std::size_t position = 0; position < candidates_.size(); ++position) {
      if (is_new[position]) elements.push_back(candidates_[position]);
    }
    return elements.size() == old_size && !current.is_missing() ? Change() : make_array(elements, current);
  }

  bool appends() const override { return true; }

 private:
  static Elements parse_candidates(ValueView argument) {
    if (!argument.is_document() || argument.as_document().front().name != "$each") return {argument};
    const ValueView each = argument.as_document().front().value;
    if (!each.is_array()) fail(ErrorCode::TypeMismatch, "$each needs an array");
    if (argument.as_document().size() != 1) fail(ErrorCode::BadValue, "$addToSet takes nothing beside $each");
    return elements_of(each.as_array());
  }

  Elements candidates_;
  std::vector<std::size_t> distinct_;  // The first position of each value in candidates_, sorted by value.
};

class Pop final : public ArrayModifier {
 public:
  explicit Pop(const ModifierUse& use) : ArrayModifier(use), end_(bson::exact_integer(use.argument).value_or(0)) {
    if (end_ != 1 && end_ != -1) {
      fail(ErrorCode::FailedToParse, "$pop needs 1 for the last element or -1 for the first");
    }
  }

  Change apply(ValueView current, const UpdateContext&) const override {
    const Elements elements = elements_of(array_in(current, ErrorCode::TypeMismatch));
    if (elements.empty()) return std::nullopt;
    return make_array(std::span(elements).subspan(end_ < 0 ? 1 : 0, elements.size() - 1), current);
  }

 private:
  std::int64_t end_;
};

// Removes the elements for which `is_pulled(element, environment)` holds.
template <class Function>
ModifierPtr make_pull(const ModifierUse& use, Function is_pulled) {
  class Pull final : public ArrayModifier {
   public:
    Pull(const ModifierUse& use, Function is_pulled) : ArrayModifier(use), is_pulled_(std::move(is_pulled)) {}

    Change apply(ValueView current, const UpdateContext& context) const override {
      Elements elements = elements_of(array_in(current));
      const auto pulled = std::erase_if(elements, [&](ValueView element) {
        context.environment.interrupt->poll();
        return is_pulled_(element, context.environment);
      });
      return pulled == 0 ? Change() : make_array(elements, current);
    }

   private:
    Function is_pulled_;
  };
  return std::make_unique<Pull>(use, std::move(is_pulled));
}

ModifierPtr make_pull_of_values(const ModifierUse& use, Elements values) {
  std::ranges::sort(values, ValueLess{use.scope.collator.get()});
  return make_pull(use, [values = std::move(values)](ValueView element, Environment& environment) {
    return std::ranges::binary_search(values, element, ValueLess{environment.collator});
  });
}

}  // namespace

ModifierPtr parse_push(const ModifierUse& use) { return std::make_unique<Push>(use); }
ModifierPtr parse_add_to_set(const ModifierUse& use) { return std::make_unique<AddToSet>(use); }
ModifierPtr parse_pop(const ModifierUse& use) { return std::make_unique<Pop>(use); }

ModifierPtr parse_pull(const ModifierUse& use) {
  const ValueView argument = use.argument;
  if (argument.is_document() && !is_path_operator(argument.as_document().front().name)) {
    Predicate filter = parse_predicate(argument.as_document(), use.scope);
    if (any_node(filter, tests_document)) {
      fail(ErrorCode::QueryFeatureNotAllowed, "$pull cannot use $expr or $jsonSchema");
    }
    return make_pull(use, [filter = std::move(filter)](ValueView element, Environment& environment) {
      return element.is_document() && matches_document(filter, element.as_document(), environment);
    });
  }
  if (!argument.is_document() && argument.type() != Type::Regex) return make_pull_of_values(use, {argument});
  return make_pull(use,
                   [condition = parse_condition({}, argument, use.scope)](ValueView element, Environment& environment) {
                     return matches_field(condition, element, environment);
                   });
}

ModifierPtr parse_pull_all(const ModifierUse& use) {
  if (!use.argument.is_array()) fail(ErrorCode::BadValue, "$pullAll needs an array");
  return make_pull_of_values(use, elements_of(use.argument.as_array()));
}

}  // namespace sheaf::query
