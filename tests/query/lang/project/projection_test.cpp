#include "query/lang/project/projection.h"

#include "sheaf/error.h"
#include "tests/query/lang/match/setting.h"

namespace sheaf::test {
namespace {

constexpr std::string_view stored =
    "{_id: 1, z: 2, a: [{k: 1, l: [1, 2]}, {k: 2}, 3, [{k: 4}]], o: {x: 5, y: [6, 7, 8]}}";

struct ProjectionCase {
  std::string_view specification;
  std::string_view outcome;  // What becomes of `stored`, or an error's code.
  std::string_view filter = "{}";
};

constexpr ProjectionCase find_cases[] = {
    {"{o.x: 1, z: true}", "{_id: 1, z: 2, o: {x: 5}}"},
    {"{_id: 1}", "{_id: 1}"},
    {"{_id: 0, a.l: 1, z.q: 1}", "{a: [{l: [1, 2]}, {}, [{}]]}"},
    {"{_id: 1, a: {k: 0}, o: 0}", "{_id: 1, z: 2, a: [{l: [1, 2]}, {}, 3, [{}]]}"},
    {"{_id: '$z', n: '$none', z: 1, o.w: 'text'}", "{z: 2, o: {w: 'text'}, _id: 2}"},
    {"{b: 1, c: 1, d: 1, e: 1, f: 1, g: 1, h: 1, i: 1, z: 1}", "{_id: 1, z: 2}"},
    {"{a: {$slice: -9}, o.y: {$slice: [-2, 1]}, _id: 0}",
     "{z: 2, a: [{k: 1, l: [1, 2]}, {k: 2}, 3, [{k: 4}]], o: {x: 5, y: [7]}}"},
    {"{a: {$elemMatch: {k: 2}}, o.x: 1}", "{_id: 1, o: {x: 5}, a: [{k: 2}]}"},
    {"{a: {$elemMatch: {k: 9}}, o.y: {$slice: 0}}", "{_id: 1, z: 2, o: {x: 5, y: []}}"},
    {"{'o.y.$': 1}", "{_id: 1, o: {y: [7]}}", "{o.y: {$gt: 6}}"},
    {"{'a.$': 1}", "51246"},
    {"{z: 1, a: 0}", "31254"},
    {"{o: 1, o.x: 1}", "31250"},
    {"{o: {}}", "51270"},
    {"{s: {$meta: 'textScore'}}", "40218"},
};

constexpr ProjectionCase stage_cases[] = {
    {"{$project: {_id: 0, a.n: '$z'}}", "{a: [{n: 2}, {n: 2}, {n: 2}, [{n: 2}]]}"},
    {"{$set: {n: '$z', z: 0, a: '$$REMOVE', o: {y: {}}}}", "{_id: 1, z: 0, o: {x: 5, y: {}}, n: 2}"},
    {"{$unset: ['a', 'o.y', 'z.q']}", "{_id: 1, z: 2, o: {x: 5}}"},
    {"{$replaceRoot: {newRoot: '$o'}}", "{x: 5, y: [6, 7, 8]}"},
    {"{$replaceWith: '$z'}", "40228"},
    {"{$project: {}}", "51272"},
    {"{$addFields: {o: 1, o.x: 1}}", "40176"},
};

struct Projecting : Setting {
  void check(const ProjectionCase& row, const std::function<query::ProjectionPtr(bson::DocumentView)>& parse) {
    bson::Value outcome;
    try {
      const query::ProjectionPtr projection = parse(document(row.specification));
      bson::Builder out;
      projection->apply(document(stored), environment, out);
      outcome = out.finish_value();
    } catch (const Error& error) {
      outcome = bson::Value(static_cast<std::int32_t>(error.code()));
    }
    BOOST_TEST_CONTEXT(row.specification) { BOOST_TEST(outcome == value(row.outcome)); }
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(projections, Projecting)

BOOST_AUTO_TEST_CASE(the_projection_of_find) {
  for (const ProjectionCase& row : find_cases) {
    check(row,
          [&](bson::DocumentView fields) { return query::parse_find_projection(fields, filter(row.filter), scope); });
  }
}

BOOST_AUTO_TEST_CASE(the_reshaping_stages) {
  for (const ProjectionCase& row : stage_cases) {
    check(row, [&](bson::DocumentView stage) { return query::parse_reshaping_stage(stage.front(), scope); });
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
