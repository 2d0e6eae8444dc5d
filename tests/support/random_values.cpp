#include "tests/support/random_values.h"

#include <cmath>
#include <limits>

#include "engine/bson/builder.h"
#include "tests/support/documents.h"

namespace sheaf::test {
namespace {

using bson::Decimal;
using bson::Type;
using bson::Value;

std::string random_text(Random& random) {
  std::string text;
  while (!random.one_in(3)) text += random.pick({'a', 'b', '\0', '\1', '\xFF'});
  return text;
}

Value random_container(Random& random, Type type, int depth) {
  bson::Builder out(type);
  while (!random.one_in(2)) out.add(random.pick({"", "a", "ab", "b"}), random_value(random, depth - 1));
  return out.finish_value();
}

Value random_code_with_scope(Random& random, int depth) {
  const std::string inside =
      std::string(Value(random_text(random)).bytes()).append(random_container(random, Type::Document, depth).bytes());
  std::string bytes;
  append_little_endian(bytes, static_cast<std::uint32_t>(inside.size() + 4));
  return {Type::CodeWithScope, bytes + inside};
}

}  // namespace

// SplitMix64.
std::uint64_t Random::next() {
  std::uint64_t bits = state_ += 0x9E37'79B9'7F4A'7C15;
  bits = (bits ^ bits >> 30) * 0xBF58'476D'1CE4'E5B9;
  bits = (bits ^ bits >> 27) * 0x94D0'49BB'1331'11EB;
  return bits ^ bits >> 31;
}

Value random_number(Random& random) {
  constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
  const std::int64_t centre = random.pick<std::int64_t>({0, 1L << 31, 1L << 53, 1L << 60, most - 2});
  const std::int64_t near = centre - 2 + static_cast<std::int64_t>(random.below(5));
  const std::int64_t integer = random.one_in(2) ? near : -near - 1;
  const auto real = static_cast<double>(integer);
  switch (random.below(8)) {
    case 0:
      return Value::narrowest(integer);
    case 1:
      return Value(integer);
    case 2:
      return Value(real + random.pick({0.0, 0.1, 0.5}));
    case 3:
      return Value(std::nextafter(real, random.pick({HUGE_VAL, -HUGE_VAL})));
    case 4:
      return Value(Decimal::from_integer(integer) + *Decimal::parse(random.pick({"0", "0.00", "0.1", "0.5", "1E-14"})));
    case 5:
      return Value(Decimal::from_double_exactly(real + 0.1));
    case 6:
      return value(random.pick({"NaN", "Infinity", "-Infinity", "-0.0", "1.7976931348623157e308"}));
    default:
      return value(random.pick({"NaND", "InfinityD", "-InfinityD", "-0E+3D", "1E+400D", "2E+400D", "-1E+400D",
                                "-2E+400D", "1E-400D", "10E-401D", "-1E-400D", "-2E-400D"}));
  }
}

Value random_value(Random& random, int depth) {
  const auto small = [&] { return static_cast<std::int64_t>(random.below(5)) - 2; };
  switch (random.below(depth > 0 ? 16 : 11)) {
    case 0:
      return Value::borrow(random.pick({bson::null, bson::undefined, bson::min_key, bson::max_key}));
    case 1:
      return Value(random.one_in(2));
    case 2:
      return random.one_in(2) ? Value(bson::Date{small()})
                              : Value(bson::Timestamp{static_cast<std::uint64_t>(small())});
    case 3:
      return Value(bson::ObjectId{static_cast<char>(small())});
    case 4:
      return Value(bson::Binary{random.pick<std::uint8_t>({0, 0x80}), random_text(random)});
    case 5:
      return Value(bson::Regex{random.pick({"", "a", "ab"}), random.pick({"", "i"})});
    case 6:
    case 7:
      return {random.pick({Type::String, Type::String, Type::Symbol, Type::Code}),
              std::string(Value(random_text(random)).bytes())};
    case 8:
    case 9:
    case 10:
      return random_number(random);
    case 11:
      return random_code_with_scope(random, depth);
    default:
      return random_container(random, random.pick({Type::Document, Type::Array}), depth);
  }
}

}  // namespace sheaf::test
