#include "engine/bson/collator.h"
#include "engine/bson/sort_key.h"
#include "tests/support/documents.h"
#include "tests/support/random_values.h"

namespace sheaf::test {
namespace {

int sign(int order) { return static_cast<int>(order > 0) - static_cast<int>(order < 0); }

void check_keys_agree(bson::ValueView left, bson::ValueView right, const bson::Collator* collator = nullptr) {
  const int order = sign(bson::compare(left, right, collator));
  for (const bool descending : {false, true}) {
    std::string left_key;
    std::string right_key;
    bson::append_sort_key(left_key, left, collator, descending);
    bson::append_sort_key(right_key, right, collator, descending);
    if (sign(left_key.compare(right_key)) != (descending ? -order : order) ||
        bson::sort_key_size(left_key + right_key, descending) != left_key.size()) {
      BOOST_FAIL("the keys of " << left << " and " << right << " disagree with their order");
    }
  }
}

}  // namespace

BOOST_AUTO_TEST_SUITE(order)

BOOST_AUTO_TEST_CASE(values_ascend_as_in_mongodb) {
  const bson::Value ascending = value(R"([
      {$minKey: 1}, {$undefined: true}, null, NaN, -Infinity, -1E+400D, -9223372036854775808L, -0.5, 0, 1E-400D, 0.1D,
      0.1, 9007199254740992.0, 9007199254740993L, 9223372036854775807L, 9223372036854775808.0, 1E+400D, Infinity,
      '', 'B', 'a', {}, {b: 1}, {a: 's'}, [], [1, 9], [2], {$binary: {base64: '/w==', subType: '00'}},
      {$binary: {base64: 'YWE=', subType: '00'}}, {$oid: '000000000000000000000001'}, false, true, Date(-1), Date(1),
      {$timestamp: {t: 1, i: 9}}, {$timestamp: {t: 4294967295, i: 0}},
      {$regularExpression: {pattern: 'a', options: ''}}, {$maxKey: 1}])");
  bson::ValueView previous;
  for (const bson::ValueView next : ascending.as_array()) {
    if (!previous.is_missing()) BOOST_TEST(bson::compare(previous, next) < 0, previous << " is below " << next);
    previous = next;
  }
}

BOOST_AUTO_TEST_CASE(equal_numbers_of_every_type_have_one_key) {
  for (const char* one : {"1L", "1.0", "1.00D"}) BOOST_TEST(bson::sort_key(value(one)) == bson::sort_key(value("1")));
}

BOOST_AUTO_TEST_CASE(key_order_equals_value_order) {
  Random random(3);
  for (int round = 0; round < 20'000; ++round) {
    check_keys_agree(random_value(random), random_value(random));
    check_keys_agree(random_number(random), random_number(random));
  }
  BOOST_TEST(bson::sort_key(value("-0.0")) == bson::sort_key(value("0")));
}

BOOST_AUTO_TEST_CASE(a_collation_orders_keys_and_values_alike) {
  const auto caseless = bson::Collator::parse(document("{locale: 'en', strength: 2}"));
  BOOST_TEST(bson::equal(value("{k: ['cafe']}"), value("{k: ['CAFE']}"), caseless.get()));
  BOOST_TEST(!bson::equal(value("{k: 1}"), value("{K: 1}"), caseless.get()));
  const bson::Value words = value("['', 'a', 'A', 'á', 'ab', 'B', 'ß', 'ss', '券']");
  for (const bson::ValueView left : words.as_array()) {
    for (const bson::ValueView right : words.as_array()) check_keys_agree(left, right, caseless.get());
  }
}

BOOST_AUTO_TEST_CASE(a_bad_collation_is_refused) {
  const auto refusal = [](const char* text) { return error_of([&] { bson::Collator::parse(document(text)); }); };
  BOOST_TEST(refusal("{locale: 'xx'}") == ErrorCode::BadValue);
  BOOST_TEST(refusal("{locale: 'en', strength: 6}") == ErrorCode::BadValue);
  BOOST_TEST(refusal("{locale: 'en', nope: 1}") == ErrorCode::IDLUnknownField);
  BOOST_TEST(refusal("{locale: 'de@collation=phonebook'}") == no_error);
  BOOST_TEST(refusal("{locale: 'en_US'}") == no_error);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
