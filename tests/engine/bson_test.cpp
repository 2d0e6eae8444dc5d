#include "engine/bson/builder.h"
#include "engine/bson/json.h"
#include "engine/bson/number.h"
#include "engine/bson/validate.h"
#include "tests/support/documents.h"
#include "tests/support/random_values.h"

namespace sheaf::test {

using bson::Builder;
using bson::Value;

namespace {

bson::Document nested(int levels) {
  Builder out;
  for (int level = 1; level < levels; ++level) out.open_document("");
  for (int level = 1; level < levels; ++level) out.close();
  return out.finish();
}

}  // namespace

BOOST_AUTO_TEST_SUITE(documents)

BOOST_AUTO_TEST_CASE(the_builder_numbers_array_elements_and_skips_missing_values) {
  Builder out;
  out.add("a", 1).add("gone", Value()).open_array("list").push("x").open_document().add("b", 2.5).close();
  out.push(Value()).add("ignored", true).close().add("n", std::int64_t{7});

  BOOST_TEST(out.finish() == document("{a: 1, list: ['x', {b: 2.5}, true], n: 7L}"));
}

BOOST_AUTO_TEST_CASE(an_owned_value_outlives_what_it_was_borrowed_from) {
  Value kept;
  {
    const bson::Document source = document("{text: 'longer than sixteen bytes'}");
    kept = Value::borrow(source["text"]).owned();
  }
  BOOST_TEST(kept.as_string() == "longer than sixteen bytes");
}

BOOST_AUTO_TEST_CASE(the_validator_accepts_what_the_builder_makes_and_refuses_every_truncation) {
  Random random(1);
  for (int round = 0; round < 300; ++round) {
    const bson::Document made = Builder().add("a", random_value(random)).add("b", random_value(random)).finish();
    BOOST_TEST(bson::validate(made.bytes()) == made);
    const std::string cut(made.bytes().substr(0, random.below(made.bytes().size())));
    BOOST_TEST(error_of([&] { bson::validate(cut); }) == ErrorCode::InvalidBSON);
  }
}

BOOST_AUTO_TEST_CASE(a_damaged_document_is_refused_or_can_be_read_to_its_end) {
  Random random(2);
  for (int round = 0; round < 3000; ++round) {
    std::string bytes(Builder().add("a", random_value(random)).add("b", random_value(random)).finish_view().bytes());
    bytes[random.below(bytes.size())] = static_cast<char>(random.next());
    if (error_of([&] { bson::validate(bytes); }) != no_error) continue;
    const bson::DocumentView accepted(bytes.data());
    BOOST_TEST(Builder().add_fields(accepted).finish() == accepted);
  }
}

BOOST_AUTO_TEST_CASE(nesting_is_limited) {
  BOOST_TEST(error_of([] { bson::validate(nested(bson::max_depth).bytes()); }) == no_error);
  BOOST_TEST(error_of([] { bson::validate(nested(bson::max_depth + 1).bytes()); }) == ErrorCode::Overflow);
  BOOST_TEST(!bson::is_deeper_than(nested(10), 10));
  BOOST_TEST(bson::is_deeper_than(nested(11), 10));
}

BOOST_AUTO_TEST_CASE(a_value_in_a_message_is_short) {
  BOOST_TEST(bson::describe(value("{a: [1, 'x']}")) == R"({ "a" : [ 1, "x" ] })");
  BOOST_TEST(bson::describe(Value(std::string(1000, 'x'))).size() == 203);
  BOOST_TEST(bson::describe(Value("\xFF")) == "(string)");
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(arithmetic)

BOOST_AUTO_TEST_CASE(a_result_has_the_wider_type) {
  BOOST_TEST(*bson::add(value("1"), value("2")) == value("3"));
  BOOST_TEST(*bson::add(value("1L"), value("2")) == value("3L"));
  BOOST_TEST(*bson::subtract(value("1L"), value("2.5")) == value("-1.5"));
  BOOST_TEST(*bson::multiply(value("19.99D"), value("3")) == value("59.97D"));
}

BOOST_AUTO_TEST_CASE(int32_overflows_into_int64_and_int64_into_nothing) {
  BOOST_TEST(*bson::add(value("2147483647"), value("1")) == value("2147483648L"));
  BOOST_TEST(!bson::add(value("9223372036854775807L"), value("1")));
  BOOST_TEST(!bson::multiply(value("-9223372036854775808L"), value("-1")));
}

BOOST_AUTO_TEST_CASE(a_double_enters_decimal_arithmetic_with_15_digits) {
  BOOST_TEST(*bson::add(value("1D"), value("0.1")) == value("1.100000000000000D"));
  BOOST_TEST(Value(bson::to_decimal(value("0.9999999999999999"))) == value("1.00000000000000D"));
}

BOOST_AUTO_TEST_CASE(only_whole_numbers_in_range_are_exact_integers) {
  BOOST_TEST(*bson::exact_integer(value("3.00D")) == 3);
  BOOST_TEST(*bson::truncate_to_integer(value("-3.9")) == -3);
  for (const char* text : {"3.5", "3.5D", "NaN", "NaND", "9223372036854775808.0", "1E+19D", "'3'"}) {
    BOOST_TEST(!bson::exact_integer(value(text)), text);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
