#include "query/lang/update/update.h"

#include "sheaf/error.h"
#include "tests/query/lang/match/setting.h"

namespace sheaf::test {
namespace {

struct UpdateCase {
  std::string_view before;  // Empty for an upsert.
  std::string_view update;
  std::string_view outcome;  // The new document, null for no change, or an error's code.
  std::string_view filter = "{}";
  std::string_view array_filters = "[]";
};

constexpr UpdateCase field_cases[] = {
    {"{m: 0}", "{$set: {z: 1, '10': 1, '9': 1}, $inc: {a.b: 2}}", "{m: 0, '9': 1, '10': 1, a: {b: 2}, z: 1}"},
    {"{a: {b: 'x', c: 1}, d: 1}", "{$set: {a.b: 'longer'}, $unset: {a.c: 1, d: 1}}", "{a: {b: 'longer'}}"},
    {"{a: 1}", "{$set: {a: 1}, $unset: {a1.b: 1}, $setOnInsert: {c: 1}}", "null"},
    {"{a: 1}", "{$set: {a: 1.0}}", "{a: 1.0}"},
    {"{a: [1]}", "{$set: {a.03.b: 2, a.1: 3}, $unset: {a.0: 1}}", "{a: [null, 3, null, {b: 2}]}"},
    {"{a: 2147483647, b: 2}", "{$inc: {a: 1}, $mul: {b: 1.5, c: 2L}}", "{a: 2147483648L, b: 3.0, c: 0L}"},
    {"{a: 0.0, b: 5}", "{$mul: {a: -1}, $min: {b: 5.0}}", "null"},
    {"{a: null, b: 6}", "{$max: {a: 1}, $bit: {b: {and: 3, xor: 1L}}}", "{a: 1, b: 3L}"},
    {"{b: 1, m: 2, a: 3}", "{$rename: {a: 'b', x: 'y.z'}}", "{b: 3, m: 2}"},
    {"{b: 1}", "{$rename: {b: 'c'}, $set: {a: 2}}", "{a: 2, c: 1}"},
    {"{a: 1}", "{$set: {a.b: 1}}", "28"},
    {"{a: []}", "{$set: {a.2000000000: 1}}", "34"},
    {"{a: [1, 2]}", "{$set: {a.1: 0, a.01: 0}}", "40"},
    {"{}", "{$set: {a: 1, a0: 1}, $inc: {a.b: 1}}", "40"},
    {"{}", "{$rename: {a: 'b', b: 'b'}}", "40"},
    {"{}", "{$set: {$a: 1}}", "52"},
    {"{}", "{$set: {'a..b': 1}}", "56"},
    {"{a: 'x', b: 1}", "{$set: {b.c: 1}, $inc: {a: 1}}", "14"},
    {"{a: 9223372036854775807L}", "{$inc: {a: 1}}", "2"},
    {"{a: [{b: 1}]}", "{$rename: {a.0.b: 'c'}}", "2"},
    {"{_id: 1}", "{$set: {_id: 1.0}}", "66"},
    {"{}", "{$set: {a: 1}, b: 1}", "9"},
};

constexpr UpdateCase array_cases[] = {
    {"{a: [5, 1]}", "{$push: {a: {$each: [4], $position: -1}, b: [1]}}", "{a: [5, 4, 1], b: [[1]]}"},
    {"{a: [{s: 5}, {}]}", "{$push: {a: {$slice: 2, $each: [{s: 7}], $sort: {s: -1}}}}", "{a: [{s: 7}, {s: 5}]}"},
    {"{a: [1]}", "{$push: {a: {$each: [], $slice: 5}}}", "null"},
    {"{a: [1, 1]}", "{$addToSet: {a: {$each: [3, 1.0, 2, 3L]}}}", "{a: [1, 1, 3, 2]}"},
    {"{a: [1, 2], b: [1, 2]}", "{$pop: {a: 1, b: -1, c: 1}}", "{a: [1], b: [2]}"},
    {"{a: [0, 1, [1], 2], b: [1, [1]]}", "{$pull: {a: {$eq: 1}, b: 1}}", "{a: [0, 2], b: [[1]]}"},
    {"{a: [{x: 1, y: 2}, {x: 2}, 1]}", "{$pull: {a: {x: 1}}}", "{a: [{x: 2}, 1]}"},
    {"{a: [3, 1, 2]}", "{$pullAll: {a: [3, 2.0]}}", "{a: [1]}"},
    {"{a: [{k: 1}, {k: 2}]}", "{$inc: {'a.$.n': 1}}", "{a: [{k: 1}, {k: 2, n: 1}]}", "{a.k: 2}"},
    {"{a: [[1], [], [2]]}", "{$inc: {'a.$[].$[]': 1}}", "{a: [[2], [], [3]]}"},
    {"{a: [{k: 1}, {k: 2}]}", "{$set: {'a.$[].z': 0, 'a.$[x].n': 0}}", "{a: [{k: 1, z: 0}, {k: 2, n: 0, z: 0}]}", "{}",
     "[{x.k: 2}]"},
    {"{a: [1]}", "{$set: {'a.$[x]': 0}}", "null", "{}", "[{x: {$in: []}}]"},
    {"{a: [1, 2]}", "{$set: {'a.$': 0, a.1: 0}}", "40", "{a: 2}"},
    {"{a: [1]}", "{$set: {'a.$[]': 0, 'a.$[x]': 0}}", "40", "{}", "[{x: 1}]"},
    {"{a: [1]}", "{$set: {'a.$': 0}}", "2"},
    {"{}", "{$unset: {'a.$[]': 1}}", "2"},
    {"{a: [1]}", "{$set: {a: 0}}", "9", "{}", "[{x: 1}]"},
    {"{a: [1]}", "{$pull: {a: {$not: {$gt: 1}}}}", "2"},
    {"{a: 1}", "{$pop: {a: 1}}", "14"},
};

constexpr UpdateCase whole_document_cases[] = {
    {"{_id: 1, a: 1}", "{_id: 1, a: 1}", "null"},
    {"{_id: 1, a: 1}", "{a: 1}", "{_id: 1, a: 1}"},
    {"{_id: 1}", "{t: {$timestamp: {t: 0, i: 0}}, _id: 1}", "{_id: 1, t: {$timestamp: {t: 0, i: 7}}}"},
    {"{_id: 1}", "{_id: 2}", "66"},
    {"{_id: 1}", "{b: 1, $set: {}}", "52"},
    {"{_id: 1, a: 1}", "[{$set: {b: '$a'}}, {$unset: ['a', '_id']}]", "{_id: 1, b: 1}"},
    {"{_id: 1, a: 1}", "[{$set: {a: '$a'}}]", "null"},
    {"{_id: 1}", "[{$match: {}}]", "72"},
    {"", "{$inc: {a.b: 1}, $setOnInsert: {_id: 7}}", "{_id: 7, a: {b: 6}}", "{a.b: {$in: [5]}, c: {$gt: 1}}"},
    {"", "{b: 2}", "{_id: 1, b: 2}", "{_id: 1, a: 1}"},
    {"", "[{$set: {b: '$a'}}]", "{a: 1, b: 1}", "{a: 1}"},
    {"", "{$set: {b: 1}}", "{b: 1}", "{_id: 1, a: {$in: []}}"},
    {"", "{$set: {b: 1}}", "54", "{a: {$all: [1, 2]}}"},
    {"", "{$set: {b: 1}}", "224", "{$expr: '$a'}"},
    {"", "{b: 1}", "111", "{_id.x: 1}"},
};

struct Updating : Setting {
  bson::Value outcome(const UpdateCase& row) {
    const bson::Value specification = value(row.update);
    try {
      const auto update = query::Update::parse(specification, value(row.array_filters).as_array(), scope);
      if (row.before.empty()) return bson::Value(update->make_upsert(filter(row.filter), environment));
      const std::optional<bson::Document> after = update->apply(document(row.before), filter(row.filter), environment);
      return after ? bson::Value(*after) : bson::Value::null();
    } catch (const Error& error) {
      return bson::Value(static_cast<std::int32_t>(error.code()));
    }
  }

  void check(const UpdateCase& row) {
    BOOST_TEST_CONTEXT(row.update) { BOOST_TEST(outcome(row) == value(row.outcome)); }
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(updates, Updating)

BOOST_AUTO_TEST_CASE(field_operators) {
  for (const UpdateCase& row : field_cases) check(row);
}

BOOST_AUTO_TEST_CASE(array_operators_and_selectors) {
  for (const UpdateCase& row : array_cases) check(row);
}

BOOST_AUTO_TEST_CASE(replacements_pipelines_and_upserts) {
  environment.cluster_time = {7};
  for (const UpdateCase& row : whole_document_cases) check(row);
}

BOOST_AUTO_TEST_CASE(the_current_date_is_that_of_the_operation) {
  environment.now = value("Date(5)");
  check({"{}", "{$currentDate: {a: true}}", "{a: Date(5)}"});
}

BOOST_AUTO_TEST_CASE(operators_that_compare_use_the_collation) {
  ignore_case();
  check({"{a: ['X'], b: ['X'], c: 'a'}", "{$addToSet: {a: 'x'}, $pull: {b: 'x'}, $max: {c: 'B'}}",
         "{a: ['X'], b: [], c: 'B'}"});
}

BOOST_AUTO_TEST_CASE(a_path_of_very_many_parts_is_refused) {
  std::string path = "a";
  for (int part = 0; part < 1000; ++part) path += ".a";
  check({"{}", "{$set: {" + path + ": 1}}", "15"});
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
