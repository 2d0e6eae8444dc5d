#include <fmt/format.h>

#include "tests/support/temporary_database.h"

// Large arrays and long filters take other paths than small ones, and must give the same results.
namespace sheaf::test {
namespace {

constexpr int array_length = 300;

// Each document has arrays of its own: numbers in `a`, strings of many lengths in `b.c`, and documents in `d`.
struct LargeArrays : TemporaryDatabase {
  LargeArrays() {
    fill(3, [](int id, bson::Builder& out) {
      out.open_array("a");
      for (int at = 0; at < array_length; ++at) out.push(id + at);
      out.close().open_document("b").open_array("c");
      for (int at = 0; at < array_length; ++at) out.push(std::string((id + at) % 17, 'x'));
      out.close().close().open_array("d");
      for (int at = 0; at < array_length; ++at) out.open_document().add("v", id + at).close();
      out.close();
    });
  }

  bson::Value aggregate(std::string_view stages) {
    return results(fmt::format("{{aggregate: 'c', pipeline: [{}], cursor: {{}}}}", stages));
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(large_arrays, LargeArrays)

BOOST_AUTO_TEST_CASE(a_loop_takes_the_right_elements_by_position) {
  for (const char* element :
       {"{$arrayElemAt: ['$a', '$$this']}", "{$arrayElemAt: ['$d.v', {$subtract: ['$$this', 300]}]}",
        "{$first: {$slice: ['$a', '$$this', 2]}}", "{$last: {$range: [-200, {$add: ['$_id', '$$this', 1]}]}}",
        "{$let: {vars: {e: {$slice: ['$d', '$$this', 100]}}, in: {$first: '$$e.v'}}}",
        "{$add: ['$_id', {$size: {$range: [0, '$$this']}}]}"}) {
    BOOST_TEST_INFO_SCOPE(element);
    BOOST_TEST(aggregate(fmt::format(
                   "{{$project: {{_id: {{$eq: ['$a', {{$map: {{input: {{$range: [0, 300]}}, in: {}}}}}]}}}}}}",
                   element)) == value("[{_id: true}, {_id: true}, {_id: true}]"));
  }
}

BOOST_AUTO_TEST_CASE(an_unwind_beside_large_arrays_gives_whole_documents) {
  for (const char* path : {"a", "b.c", "d"}) {
    BOOST_TEST_INFO_SCOPE(path);
    const std::string by_position = fmt::format(
        "{{$set: {{i: {{$range: [0, 300]}}}}}}, {{$unwind: '$i'}}, {{$set: {{'{0}': {{$arrayElemAt: ['${0}', '$i']}}, "
        "i: {{$toLong: '$i'}}}}}}",
        path);
    BOOST_TEST((aggregate(fmt::format("{{$unwind: {{path: '${}', includeArrayIndex: 'i'}}}}", path)) ==
                aggregate(by_position)));
  }
}

BOOST_AUTO_TEST_CASE(each_unwound_row_reads_the_arrays_of_its_own_document) {
  BOOST_TEST(aggregate("{$unwind: {path: '$b.c', includeArrayIndex: 'i'}}, "
                       "{$group: {_id: {$subtract: [{$getField: {field: 'v', input: {$arrayElemAt: ['$d', '$i']}}}, "
                       "'$i']}, n: {$sum: 1}}}") == value("[{_id: 0L, n: 300}, {_id: 1L, n: 300}, {_id: 2L, n: 300}]"));
}

BOOST_AUTO_TEST_CASE(a_long_or_matches_by_elements_equal_numbers_collation_and_its_odd_branches) {
  run("{drop: 'c'}");
  insert(
      "{_id: 1, k: 5.0, v: 5}, {_id: 2, k: 5, v: 6}, {_id: 3, k: [99, 7], v: 7}, {_id: 4, k: 'A', v: 0}, {_id: 5, v: "
      "0}, "
      "{_id: 6, k: [1, 2], v: 0}, {_id: 7, k: 99, v: -1}, {_id: 8, k: 99, v: 0}");
  std::string branches = "{k: 'a'}, {k: null}, {k: [1, 2]}, {v: {$lt: 0}}";
  for (int k = 3; k < 50; ++k) branches += fmt::format(", {{k: {}, v: {{$lte: {}}}}}", k, k);
  const std::string command = fmt::format("{{find: 'c', filter: {{$or: [{}]}}, projection: {{_id: 1}}", branches);

  BOOST_TEST(results(command + "}") == value("[{_id: 1}, {_id: 3}, {_id: 5}, {_id: 6}, {_id: 7}]"));
  BOOST_TEST(results(command + ", collation: {locale: 'en', strength: 1}}") ==
             value("[{_id: 1}, {_id: 3}, {_id: 4}, {_id: 5}, {_id: 6}, {_id: 7}]"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
