#pragma once

#include "query/lang/expr/expression.h"
#include "query/lang/geo/proximity.h"
#include "query/lang/geo/region.h"
#include "query/lang/match/filter.h"
#include "query/lang/match/leaf_operators.h"
#include "query/lang/match/test.h"
#include "query/lang/text/search.h"

// The operators that text and geospatial indexes serve. Each is a leaf of the kind Other with one of the tests below,
// which decides any document by itself. $text and $near need an index all the same, for their scores and their order.
namespace sheaf::query {

// Lets a filter hold one $text or $near, as the filter of a command or of a first $match may.
struct SearchPermit {
  std::shared_ptr<const text::IndexedText> text;  // Null if the collection has no text index.
  bool allows_text = true;
  bool allows_near = true;
};

// Filter::parse() for such a filter. It adds the metadata that the search gives to the scope.
Filter parse_search_filter(bson::DocumentView specification, CompileScope& scope, const SearchPermit& permit);

class TextTest final : public Predicate::Test {
 public:
  TextTest(text::Search search, std::shared_ptr<const text::IndexedText> indexed)
      : Test(Subject::Document), search(std::move(search)), indexed_(std::move(indexed)) {}

  bool passes(bson::ValueView document, Environment& environment) const override;

  const text::Search search;

 private:
  std::shared_ptr<const text::IndexedText> indexed_;
};

class RegionTest final : public Predicate::Test {
 public:
  explicit RegionTest(std::unique_ptr<const geo::Region> region)
      : Test(Subject::ValueOrElement), region(std::move(region)) {}

  bool passes(bson::ValueView value, Environment& environment) const override;

  const std::unique_ptr<const geo::Region> region;
};

class NearTest final : public Predicate::Test {
 public:
  NearTest(std::string path, const geo::Proximity& proximity)
      : Test(Subject::Document), path(std::move(path)), known(proximity) {}

  // For a $geoNear, whose `arguments` give {near, minDistance, maxDistance} and may read the variables of a join.
  NearTest(std::string path, ExpressionPtr arguments, bool is_spherical);

  geo::Proximity proximity(Environment& environment) const;
  bool passes(bson::ValueView document, Environment& environment) const override;

  std::string path;
  std::optional<geo::Proximity> known;  // Nothing if it depends on variables.

 private:
  geo::Proximity read(bson::DocumentView arguments) const;

  ExpressionPtr arguments_;
  bool is_spherical_ = false;
};

// Null if the node has no test of that class.
template <class Class>
const Class* test_of(const Predicate& node) {
  return dynamic_cast<const Class*>(node.test.get());
}

inline bool is_text_search(const Predicate& node) { return test_of<TextTest>(node) != nullptr; }
inline bool is_near_search(const Predicate& node) { return test_of<NearTest>(node) != nullptr; }

Predicate parse_text(const OperatorUse& use);
Predicate parse_region(const OperatorUse& use);       // $geoWithin, $within and $geoIntersects.
Predicate parse_near(const OperatorUse& use);         // $near, $nearSphere and $geoNear.
Predicate parse_near_option(const OperatorUse& use);  // What may follow those, such as $maxDistance.

}  // namespace sheaf::query
