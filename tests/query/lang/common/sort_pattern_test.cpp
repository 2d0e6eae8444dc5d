#include "query/lang/common/sort_pattern.h"

#include "tests/support/documents.h"

namespace sheaf::test {
namespace {

std::string key(const char* pattern, const char* text) {
  return query::SortPattern::parse(document(pattern)).key_of(document(text), nullptr);
}

}  // namespace

BOOST_AUTO_TEST_SUITE(sort_pattern)

BOOST_AUTO_TEST_CASE(an_array_sorts_by_its_least_element_going_up_and_its_greatest_going_down) {
  BOOST_TEST(key("{a: 1}", "{a: [5, 1, 9]}") == key("{a: 1}", "{a: 1}"));
  BOOST_TEST(key("{a: -1}", "{a: [5, 9, 1]}") == key("{a: -1}", "{a: 9}"));
}

BOOST_AUTO_TEST_CASE(missing_is_null_and_an_empty_array_is_below_both) {
  BOOST_TEST(key("{a.b: 1}", "{a: [1]}") == key("{a.b: 1}", "{a: {b: null}}"));
  BOOST_TEST(key("{a: 1}", "{a: []}") < key("{a: 1}", "{}"));
}

BOOST_AUTO_TEST_CASE(two_fields_of_one_array_come_from_the_same_element) {
  const char* pattern = "{a.x: 1, a.y: 1}";
  BOOST_TEST(key(pattern, "{a: [{x: 1, y: 9}, {x: 2, y: 0}]}") == key(pattern, "{a: {x: 1, y: 9}}"));
}

BOOST_AUTO_TEST_CASE(parallel_arrays_cannot_be_sorted) {
  BOOST_TEST(error_of([] { key("{a: 1, b: 1}", "{a: [1], b: [2]}"); }) == ErrorCode::BadValue);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
