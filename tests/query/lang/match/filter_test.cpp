#include "engine/bson/builder.h"
#include "query/lang/match/explain_failure.h"
#include "tests/query/lang/match/setting.h"

namespace sheaf::test {
namespace {

using Kind = query::Predicate::Kind;

struct MatchCase {
  std::string_view filter;
  std::string_view matching;  // An array of documents, as is the next.
  std::string_view others;
};

constexpr MatchCase filter_cases[] = {
    {"{a: 1}", "[{a: 1.0}, {a: 1D}, {a: [2, 1L]}]", "[{}, {a: '1'}, {a: true}, {a: [[1]]}]"},
    {"{a: [1]}", "[{a: [1]}, {a: [[1], 2]}]", "[{a: 1}, {a: [1, 1]}]"},
    {"{a: null}", "[{}, {a: null}, {a: [null]}]", "[{a: []}, {a: {$undefined: true}}]"},
    {"{a.b: null}", "[{a: 1}, {a: [{b: 1}, {}]}]", "[{a: []}, {a: [1]}, {a: [[{}]]}]"},
    {"{a.0: 1}", "[{a: [1]}, {a: {'0': 1}}, {a: [5, {'0': 1}]}]", "[{a: [[1]]}, {a: [2, 1]}]"},
    {"{a.0.b: 1}", "[{a: [{b: 1}]}, {a: [[{b: 1}]]}]", "[{a: [{}, {b: 1}]}]"},
    {"{a: {$lt: 1}}", "[{a: 0.5}, {a: [2, 0]}]", "[{}, {a: null}, {a: NaN}, {a: 1}]"},
    {"{a: {$gte: NaN}}", "[{a: NaN}]", "[{a: 1}]"},
    {"{a: {$gt: {$minKey: 1}}}", "[{}, {a: 'x'}]", "[{a: {$minKey: 1}}]"},
    {"{a: {$gt: 8, $lt: 2}}", "[{a: [1, 9]}]", "[{a: [5]}]"},
    {"{a: {$ne: 1}}", "[{}, {a: [2]}]", "[{a: [1, 2]}]"},
    {"{a: {$in: [3, null, [1], 'x']}}", "[{}, {a: 3.0}, {a: [1]}, {a: ['x']}]", "[{a: 1}, {a: []}]"},
    {"{a: {$nin: []}}", "[{}, {a: 1}]", "[]"},
    {"{a: {$all: [1, 2]}}", "[{a: [2, 3, 1]}]", "[{a: 1}, {a: [1]}]"},
    {"{a: {$size: 1}}", "[{a: [[1, 2]]}]", "[{a: 1}, {a: [[1], 2]}]"},
    {"{a: {$elemMatch: {$gt: 2, $lt: 8}}}", "[{a: [5]}]", "[{a: 5}, {a: [1, 9]}, {a: [[5]]}]"},
    {"{a: {$elemMatch: {x: 1, y: 1}}}", "[{a: [{x: [1], y: 1}]}]", "[{a: {x: 1, y: 1}}, {a: [{x: 1}, {y: 1}]}]"},
    {"{a: {$exists: 0}}", "[{}]", "[{a: null}]"},
    {"{a: {$type: ['number', 2]}}", "[{a: 1D}, {a: ['x']}]", "[{}, {a: []}]"},
    {"{a: {$mod: [4, -1]}}", "[{a: -5.9}]", "[{a: 3}, {a: NaN}]"},
    {"{a: {$mod: [-1, 0]}}", "[{a: -9223372036854775808L}]", "[{a: 'x'}]"},
    {"{a: {$bitsAllSet: [0, 200]}}", "[{a: -1}]", "[{a: 1}, {a: -2}, {a: -1.5}]"},
    {"{a: {$bitsAnyClear: 5}}", "[{a: 4}, {a: {$binary: {base64: '', subType: '00'}}}]", "[{a: 7.0}, {}]"},
    {"{a: {$not: {$options: 'i', $regex: '^b'}}}", "[{a: 'ab'}, {a: 1}]", "[{a: 'Ba'}]"},
    {"{$nor: [{a: 1}, {b: 1, c: 1}]}", "[{b: 1}]", "[{a: 1}, {b: 1, c: 1}]"},
    {"{$expr: {$gt: ['$a', '$b']}, $comment: 1}", "[{a: 2, b: 1}]", "[{a: 1, b: 1}]"},
    {"{$alwaysFalse: 1}", "[]", "[{}]"},
};

// Each schema is tried on the values as the property of a document.
constexpr MatchCase schema_cases[] = {
    {"{bsonType: ['int', 'null']}", "[1, null]", "[1L, [1]]"},
    {"{type: 'boolean'}", "[true]", "[1]"},
    {"{enum: [1, {x: 1, y: 2}]}", "[1.0, {y: 2, x: 1}]", "[[1], {x: 1}]"},
    {"{minimum: 1, exclusiveMinimum: true, maximum: 2}", "[2, 'x', [0]]", "[1, 3, NaN]"},
    {"{multipleOf: 0.1}", "[0.3, 2]", "[0.35, Infinity]"},
    {"{maxLength: 1, pattern: '[^x]'}", "['券', 12]", "['ab', 'x']"},
    {"{uniqueItems: true, minItems: 1}", "[[1, [1]], 1]", "[[], [1, 1.0]]"},
    {"{items: {minimum: 1}}", "[[], [1, 'x']]", "[[1, 0]]"},
    {"{items: [{type: 'string'}], additionalItems: false}", "[[], ['x']]", "[[1], ['x', 1]]"},
    {"{required: ['x'], maxProperties: 1}", "[{x: null}, [{}]]", "[{}, {x: 1, y: 1}]"},
    {"{properties: {x: {}}, patternProperties: {'^y': {minimum: 1}}, additionalProperties: false}", "[{x: 0, y2: 1}]",
     "[{y: 0}, {z: 1}]"},
    {"{dependencies: {x: ['y'], z: {maxProperties: 1}}}", "[{y: 1}, {z: 1}]", "[{x: 1}, {y: 1, z: 1}]"},
    {"{oneOf: [{minimum: 4}, {maximum: 4}], not: {enum: [9]}}", "[3, 5]", "[4, 9]"},
    {"{allOf: [{minimum: 1}], anyOf: [{maximum: 1}, {minimum: 5}]}", "[1, 5]", "[0, 3]"},
};

struct Matching : Setting {
  // `wrap` makes the document to test out of each listed value.
  void check(const query::Filter& compiled, const MatchCase& row, bson::Document (*wrap)(bson::ValueView)) {
    for (const bool expected : {true, false}) {
      const bson::Value listed = value(expected ? row.matching : row.others);
      for (const bson::ValueView one : listed.as_array()) {
        BOOST_TEST(compiled.matches(wrap(one), environment) == expected, row.filter << " on " << one);
      }
    }
  }

  int position(std::string_view text, std::string_view subject) {
    const std::optional<std::size_t> found = filter(text).matched_position(document(subject), environment);
    return found ? static_cast<int>(*found) : -1;
  }

  bson::Document explain(std::string_view text, std::string_view subject) {
    return query::explain_failure(document(text), document(subject), scope, environment);
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(filters, Matching)

BOOST_AUTO_TEST_CASE(each_operator_matches_what_mongodb_matches) {
  for (const MatchCase& row : filter_cases) {
    check(filter(row.filter), row, [](bson::ValueView one) { return bson::Document::copy_of(one.as_document()); });
  }
}

BOOST_AUTO_TEST_CASE(each_schema_keyword_accepts_what_mongodb_accepts) {
  for (const MatchCase& row : schema_cases) {
    check(filter("{$jsonSchema: {properties: {a: " + std::string(row.filter) + "}}}"), row,
          [](bson::ValueView one) { return bson::Builder().add("a", one).finish(); });
  }
}

BOOST_AUTO_TEST_CASE(a_bad_filter_has_the_code_that_mongodb_gives_it) {
  constexpr std::pair<std::string_view, int> cases[] = {
      {"{a: {$nope: 1}}", 2},
      {"{$gt: 1}", 2},
      {"{$or: []}", 2},
      {"{a: {$undefined: true}}", 2},
      {"{a: {$in: [{$gt: 1}]}}", 2},
      {"{a: {$all: [{$elemMatch: {}}, 1]}}", 2},
      {"{a: {$elemMatch: {$expr: true}}}", 2},
      {"{a: {$mod: [0.5, 0]}}", 2},
      {"{a: {$size: 1.5}}", 2},
      {"{a: {$type: []}}", 9},
      {"{a: {$bitsAllSet: -1}}", 9},
      {"{$sampleRate: 2}", 2},
      {"{$where: 'true'}", 238},
      {"{a: {$near: [0, 0]}}", 5626500},
      {"{$jsonSchema: {format: 'email'}}", 9},
      {"{$jsonSchema: {type: 'integer'}}", 9},
      {"{$jsonSchema: {required: [1]}}", 14},
      {"{$jsonSchema: {allOf: []}}", 2},
  };
  for (const auto& row : cases) BOOST_TEST(error_of([&] { filter(row.first); }) == ErrorCode{row.second}, row.first);
}

BOOST_AUTO_TEST_CASE(the_tree_has_the_form_that_the_planner_relies_on) {
  BOOST_TEST(filter("{$and: [{a: 1}, {b: {$all: [1, 2]}}, {}]}").root().children.size() == 3);
  BOOST_CHECK(filter("{$or: [{a: {$in: [1, 1.0]}}]}").root().kind == Kind::Equal);
  BOOST_CHECK(filter("{$or: [{a: 2}, {a: 1}]}").root().kind == Kind::In);
  BOOST_TEST(filter("{a: {$in: ['x', 2, 1]}}").root().values.front() == value("1"));
  BOOST_TEST(filter("{z: 1, $or: [{a: 1, b: 1}, {c: {$in: []}}]}").root().children.size() == 3);
}

BOOST_AUTO_TEST_CASE(the_position_is_that_of_the_outermost_array_and_of_the_last_condition) {
  BOOST_TEST(position("{a.b: 3}", "{a: [{b: [1]}, {b: [3]}]}") == 1);
  BOOST_TEST(position("{a: {$elemMatch: {$ne: 1}}}", "{a: [1, 2]}") == 1);
  BOOST_TEST(position("{b: 5, a: 1}", "{a: [1], b: [4, 5]}") == 1);
  BOOST_TEST(position("{a: {$lt: 2}, b: 5}", "{a: [1], b: [4, 5]}") == 0);
  BOOST_TEST(position("{$or: [{a: 2}, {b: 1}]}", "{a: [1, 2]}") == -1);
  BOOST_TEST(position("{a.0: {$elemMatch: {$eq: 2}}}", "{a: [[1, 2]]}") == 1);
  BOOST_TEST(position("{a.1: 2}", "{a: [1, 2]}") == -1);
}

BOOST_AUTO_TEST_CASE(a_collation_applies_to_comparisons_but_not_to_patterns) {
  ignore_case();
  BOOST_TEST(filter("{a: {$in: ['Z', 'b', 'a']}}").matches(document("{a: 'B'}"), environment));
  BOOST_TEST(!filter("{a: {$regex: 'b'}}").matches(document("{a: 'B'}"), environment));
}

BOOST_AUTO_TEST_CASE(a_failure_is_explained_by_the_clauses_at_fault) {
  BOOST_TEST(explain("{a: {$gt: 0, $ne: 1}, b: 1}", "{a: [1, 2]}") == document(R"(
      {operatorName: '$and', clausesNotSatisfied: [
        {index: 1, details: {operatorName: '$ne', specifiedAs: {a: {$ne: 1}},
                             reason: 'the value does not meet the condition', consideredValues: [1, 2]}},
        {index: 2, details: {operatorName: '$eq', specifiedAs: {b: 1}, reason: 'the field is missing'}}]})"));
  BOOST_TEST(explain("{$jsonSchema: {required: ['a', 'b'], properties: {a: {title: 'A', bsonType: 'int'}}}}",
                     "{a: 1L}") == document(R"(
      {operatorName: '$jsonSchema', schemaRulesNotSatisfied: [
        {operatorName: 'properties', propertiesNotSatisfied: [{propertyName: 'a', title: 'A', details: [
          {operatorName: 'bsonType', specifiedAs: {bsonType: 'int'}, reason: 'the value has another type',
           consideredValue: 1L, consideredType: 'long'}]}]},
        {operatorName: 'required', specifiedAs: {required: ['a', 'b']}, missingProperties: ['b']}]})"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
