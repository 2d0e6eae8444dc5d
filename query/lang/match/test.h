#pragma once

#include <utility>

#include "query/lang/expr/scope.h"
#include "query/lang/match/predicate.h"

namespace sheaf::query {

// The compiled part of a leaf that does more than compare a value with its operand.
class Predicate::Test {
 public:
  // Which values passes() is given.
  enum class Subject {
    ValueOrElement,  // What the path leads to, which may be missing, and each element if that is an array.
    Value,           // What the path leads to, and an array only as a whole.
    Document,        // The whole document.
  };

  explicit Test(Subject subject) : subject_(subject) {}
  virtual ~Test() = default;

  Subject subject() const { return subject_; }
  virtual bool passes(bson::ValueView value, Environment& environment) const = 0;

 private:
  Subject subject_;
};

using TestPtr = std::shared_ptr<const Predicate::Test>;

// Makes a test that calls `passes(value, environment)`.
template <class Function>
TestPtr make_test(Predicate::Test::Subject subject, Function passes) {
  class FunctionTest final : public Predicate::Test {
   public:
    FunctionTest(Subject subject, Function function) : Test(subject), function_(std::move(function)) {}
    bool passes(bson::ValueView value, Environment& environment) const override {
      return function_(value, environment);
    }

   private:
    Function function_;
  };
  return std::make_shared<FunctionTest>(subject, std::move(passes));
}

// Whether a node looks at a whole document, as $expr does, and not along a path.
inline bool tests_document(const Predicate& node) {
  return node.kind == Predicate::Kind::Expr ||
         (node.test && node.test->subject() == Predicate::Test::Subject::Document);
}

}  // namespace sheaf::query
